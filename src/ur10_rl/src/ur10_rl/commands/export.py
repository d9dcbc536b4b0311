from importlib.util import find_spec
from pathlib import Path

from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.training.config import with_config
from ur10_rl.defaults import of_a_policy
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

_IN_THE_GRAPH = {"task", "action_cycle_rate", "speed_scale", "max_acceleration"}
Options = options_for(TaskSettings, Cell, without=TaskSettings.model_fields.keys() - _IN_THE_GRAPH)


def export(
    policy: str,
    /,
    out: Path,
    settings: Options,  # type: ignore[valid-type]
    config: Path | None = None,
) -> None:
    """Write a policy as one ONNX file, from joints and target to the next reference. No guard comes with it.

    Args:
        policy: A run folder, a policy file, or a shipped policy (reach, catch, pose).
        out: The .onnx file to write.
        config: A YAML file of settings, such as a cell. Options override it.

    Examples:
        ur10-rl export reach --out reach.onnx
        ur10-rl export runs/mine --kinematics my_robot.yaml --action-cycle-rate 125 --out mine.onnx
    """
    if out.suffix.lower() != ".onnx":  # A slip must not cost a policy file.
        raise ValueError(f"--out must name an .onnx file, not {out}")
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise OSError("export is an extra: pip install '.[export]' in the checkout")
    from ur10_reach_env.envs.export import NO_GUARD, export_policy

    values = with_config(config, settings)
    graph = export_policy(load_policy(policy, values.get("task"), values.get("robot")), out, **values).graph
    inputs, outputs = (", ".join(port.name for port in ports) for ports in (graph.input, graph.output))
    print(f"Wrote {out}\nInputs: {inputs}\nOutputs: {outputs}\n{NO_GUARD}")


def main(args: list[str]) -> None:
    run_command(export, args, defaults=of_a_policy)
