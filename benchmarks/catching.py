"""The figures of docs/results/catching.md. Gazebo needs `make setup`, and the demo a sourced workspace."""

import json
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import tyro

from benchmarks.guard import AS_TRAINED
from rl_base.tables import TextTable, share
from rl_training.evaluation import run_episodes
from ur10_reach_env import load_policy
from ur10_reach_env.catching.evaluation import catch_settings, evaluate_catching, summarize_throws
from ur10_reach_env.catching.grid import reach_grid
from ur10_reach_env.catching.summary import Summary
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.lockstep import GuardedArm

SEED = 2027
CASES: dict[str, dict[str, Any]] = {
    "published": {},
    "published, 30 samples": {"min_samples": 30},
    "hard": {"throws": "hard"},
}
HEADER = ["throws", "arm", "count", "caught", "collisions", "to intercept, 95%", "tool speed, median"]


def main(policy: str = "catch", mujoco: int = 2000, gazebo: int = 0, guarded: int = 0, demo: int = 0) -> None:
    """Measures how many balls a policy catches.

    Args:
        policy: A run folder, a policy file or the shipped policy.
        mujoco: Throws of each kind on MuJoCo.
        gazebo: Throws of each kind on Gazebo.
        guarded: Throws of each kind on MuJoCo, behind the guard.
        demo: Published throws through the ROS nodes, in real time on Gazebo.
    """
    rows = []
    for sim, episodes in (("mujoco", mujoco), ("gazebo", gazebo), ("guarded", guarded)):
        for name, settings in CASES.items() if episodes else ():
            rows.append(_row(name, sim, throw(policy, episodes, sim, **settings)))
    if demo:
        rows.append(_row("published", "demo", run_demo(policy, demo)))
    TextTable(f"{policy}, seed {SEED}", HEADER, rows).print()
    grid = reach_grid(load_policy(policy))
    print(f"Grid: {grid.reached} of {len(grid.targets)} targets reached, {grid.in_time} in time")


def throw(policy: str, episodes: int, arm: str, **overrides: Any) -> Summary:
    """`arm` is a simulator, or "guarded": MuJoCo behind a guard that allows all that the drives can give."""
    if arm != "guarded":
        return evaluate_catching(policy, episodes, SEED, sim=arm, **overrides)
    loaded = load_policy(policy, robot=overrides.get("robot"))
    settings = catch_settings(loaded, **overrides)
    with closing(UR10VectorEnv(min(episodes, 64), autoreset_mode="Disabled", **settings.flat())) as env:
        free = env.episodes.arm
        env.episodes.arm = GuardedArm(free, Guard(AS_TRAINED, free.scene, free.period))
        table = run_episodes(env, loaded, episodes, env.episodes.task.unseen_seed + SEED)
    return summarize_throws(table, loaded, settings, SEED)


def run_demo(policy: str, episodes: int) -> Summary:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        arguments = {"policy": policy, "episodes": episodes, "seed": SEED, "rviz": "false", "result": result}
        command = ["roslaunch", "ball_catch", "demo.launch", *(f"{key}:={value}" for key, value in arguments.items())]
        subprocess.run(command, check=True, timeout=120 + 20 * episodes)
        return json.loads(result.read_bytes())


def _row(name: str, arm: str, summary: Summary) -> list[str]:
    return [
        name,
        arm,
        f"{summary['episodes']:,}",
        share(summary["catch_rate"], summary["catch_ci"]),
        str(summary["outcomes"]["collision"]),
        f"{summary['intercept_error']['p95'] * 1000:.1f} mm",
        f"{summary['tool_speed']['median'] * 1000:.0f} mm/s" if summary["tool_speed"] else "-",
    ]


if __name__ == "__main__":
    tyro.cli(main)
