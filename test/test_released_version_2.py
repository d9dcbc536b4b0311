"""What users stored with release 0.2.0 (commit 8ed1921) gives the same results: a cell, and a run with its policy.

That release made everything in released/version-2/, by running this file as a script.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml

from rl_training.run import Run, read_config
from ur10_reach_env import load_policy
from ur10_reach_env.mdp.interface import STORED_NAMES
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.training import train

RELEASED = Path(__file__).with_name("released") / "version-2"
RUN, CELL = Run(RELEASED / "run"), RELEASED / "cell.yaml"
TOLERANCE = 1e-4
INFO = ("joint_positions", "ee_position", "target", "distance", "angle", "collision")


def episodes(source):
    """A row for each step of a few short episodes: observation, action, reward, and `INFO`."""
    policy, rows = load_policy(RUN.policy), []
    env = policy.make_env() if source == "policy" else gymnasium.make("UR10Pose-v0", max_steps=10, **read_config(CELL))
    with closing(env):
        observation, _ = env.reset(seed=5)
        for _ in range(30):
            observation, reward, terminated, truncated, info = env.step(action := policy(observation))
            rows.append(np.hstack([observation, action, reward, *map(info.get, INFO)]))
            if terminated or truncated:
                observation, _ = env.reset()
    return np.array(rows, dtype=np.float32)


@pytest.mark.parametrize("source", ["policy", "cell"])
def test_episodes_are_the_same(source):
    then = np.load(RELEASED / "episodes.npz")[source]
    np.testing.assert_allclose(episodes(source), then, rtol=TOLERANCE, atol=TOLERANCE)


def test_the_policy_keeps_its_whole_cell():
    assert json.loads(str(np.load(RUN.policy)["header"]))["format"] == 2
    assert load_policy(RUN.policy).trained.cell == Cell.among(read_config(CELL).items())


def test_the_run_goes_on_with_its_settings(tmp_path):
    run = train(shutil.copytree(RUN.folder, tmp_path / "run"), resume=True, task="pose", steps=2048)
    assert run.read_progress()[-1]["steps"] >= 2048
    then, now = RUN.read_settings() | {"steps": 2048}, run.read_settings()
    then["observation"] = [STORED_NAMES.get(name, name) for name in then["observation"]]
    assert {key: now.get(key) for key in then} == then
    assert json.loads(str(np.load(run.policy)["header"]))["format"] == 3


if __name__ == "__main__":
    cell = Cell(
        robot="ur5e",
        mounting_height=0.2,
        tool_offset=(0, 0.02, 0.1),
        tool_radius=0.03,
        boxes=[(-0.6, -0.5, -0.2, -0.4, 0.5, 0.6)],
        target_region=(0.3, -0.4, 0.1, 0.6, 0.4, 0.4),
        joint_limits=[(-3, 3), (-3.1, 0), *[(-3.1, 3.1)] * 4],
        start_pose=(0.1, -1.6, 1.6, -1.5, -1.57, 0.2),
    ).model_dump(mode="json")
    RELEASED.mkdir()
    CELL.write_text(yaml.safe_dump(cell, sort_keys=False, default_flow_style=None))
    small = {"steps": 1024, "num_envs": 8, "n_steps": 256, "batch_size": 64, "net_arch": [8], "max_steps": 10}
    train(RUN.folder, task="pose", warm_up=0.06, evaluations=1, eval_episodes=2, **small, **cell)
    for folder in (RUN.tensorboard, RUN.snapshot(0).parent):
        shutil.rmtree(folder)
    for path in (RUN.model, RUN.folder / ".lock"):
        path.unlink(missing_ok=True)
    np.savez_compressed(RELEASED / "episodes.npz", policy=episodes("policy"), cell=episodes("cell"))
