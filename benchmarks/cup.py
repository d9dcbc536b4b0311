"""The figures of docs/results/cup.md. Gazebo needs `make setup`, and the demo a sourced workspace."""

import tempfile
from contextlib import closing

import numpy as np
import tyro

from benchmarks.catching import SEED, run_demo, throw
from benchmarks.timing import UR10_RL, run
from rl_base.tables import TextTable, share
from ur10_reach_env import load_policy
from ur10_reach_env.catching.bouncing import RESTITUTIONS, dropped_restitution, kept_by_restitution
from ur10_reach_env.catching.evaluation import catch_settings
from ur10_reach_env.catching.summary import Summary
from ur10_reach_env.envs.arms import make_arm

CASES = (("published", "soft"), ("published", "lively"), ("hard", "soft"), ("anywhere", "soft"), ("anywhere", "lively"))
HEADER = ["throws", "ball", "arm", "count", "kept", "impact share", "misses"]
DROP_HEIGHTS_M = (0.8, 1.0, 1.3, 2.5)


def main(
    policy: str = "cup",
    robot: str = "ur10",
    mujoco: int = 1000,
    gazebo: int = 0,
    guarded: int = 0,
    demo: int = 0,
    bounces: int = 0,
    seed: int | None = None,
) -> None:
    """Measures how many balls a policy keeps.

    Args:
        policy: A run folder, a policy file or the shipped policy.
        robot: The one that it was trained for.
        mujoco: Throws of each kind on MuJoCo.
        gazebo: Published throws with each ball on Gazebo, and the drop test there.
        guarded: Throws of each kind on MuJoCo, behind the guard.
        demo: Published throws through the ROS nodes, in real time on Gazebo.
        bounces: Throws for each restitution from 0 to 0.6.
        seed: Train a policy from this seed first, and measure that one.
    """
    with tempfile.TemporaryDirectory() as folder:
        if seed is not None:
            policy = f"{folder}/run"
            cost = run(UR10_RL, "train", "cup", "--robot", robot, "--seed", seed, "--out", policy)
            print(f"Trained in {cost.seconds:.0f} s, with {cost.cpu_seconds:.0f} s of CPU")
        rows = []
        arms = ("mujoco", mujoco, CASES), ("gazebo", gazebo, CASES[:2]), ("guarded", guarded, CASES)
        for sim, episodes, cases in arms:
            for throws, ball in cases if episodes else ():
                rows.append(_row(ball, sim, throw(policy, episodes, sim, robot=robot, throws=throws, ball=ball)))
            if episodes and sim != "guarded":
                _print_drops(sim)
        if demo:
            rows.append(_row("soft", "demo", run_demo(policy, demo)))
        TextTable(f"{policy} on a {robot}, seed {SEED}", HEADER, rows).print()
        if bounces:
            loaded = load_policy(policy, robot=robot)
            shares = kept_by_restitution(loaded, catch_settings(loaded), bounces, SEED)
            rows = [[f"{value:g}", *map("{:.1%}".format, row)] for value, row in zip(RESTITUTIONS, shares, strict=True)]
            TextTable("Kept", ["restitution", "by the policy", "by a standing cup"], rows).print()


def _print_drops(sim: str) -> None:
    for ball in ("soft", "lively"):
        settings = catch_settings(load_policy("cup"), sim=sim, ball=ball)
        with closing(make_arm(settings.arm, settings.scene, 1, 1 / settings.task.action_cycle_rate)) as arm:
            found = np.round([dropped_restitution(arm, height) for height in DROP_HEIGHTS_M], 3)
        print(f"The {ball} ball, dropped from {DROP_HEIGHTS_M} m on {sim}: restitution {found}")


def _row(ball: str, arm: str, summary: Summary) -> list[str]:
    misses = ", ".join(f"{count} {name}" for name, count in summary["outcomes"].items() if count and name != "kept")
    kept, impact = share(summary["catch_rate"], summary["catch_ci"]), summary["impact_share"]["median"]
    return [summary["throws"], ball, arm, str(summary["episodes"]), kept, f"{impact:.3f}", misses]


if __name__ == "__main__":
    tyro.cli(main)
