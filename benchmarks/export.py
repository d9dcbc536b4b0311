"""One control cycle of a policy: its ONNX file under onnxruntime, beside the NumPy code that it is traced from."""

import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import tyro

from benchmarks.timing import calls_per_second
from rl_base.tables import TextTable
from ur10_reach_env import Situation, load_policy
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.export import export_policy, inputs_of
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.mdp.interface import Interface


def _in_numpy(policy: Policy, interface: Interface, last: Situation) -> None:
    now = Situation(last.plant, last.arm, last.goal)
    interface.command(now, policy(interface.observe(now)).astype(float))


def main(policy: str = "reach") -> None:
    loaded, options, rows = load_policy(policy), onnxruntime.SessionOptions(), []
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        export_policy(loaded, path := Path(folder, "policy.onnx"))
        session = onnxruntime.InferenceSession(path, options)
    for arms in (1, 256):
        with closing(UR10VectorEnv(arms, **loaded.env_settings())) as env:
            env.reset(seed=0)
            now, values = env.episodes.now, inputs_of(env.episodes.now)
            feed = {port.name: values[port.name].astype(np.float32) for port in session.get_inputs()}
            calls = partial(session.run, None, feed), partial(_in_numpy, loaded, env.episodes.interface, now)
            rows.append([str(arms), *(f"{1e6 / calls_per_second(call, 0.5):,.0f}" for call in calls)])
    TextTable(f"A cycle of {policy}, in µs of processor time", ["arms", "onnxruntime", "NumPy"], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
