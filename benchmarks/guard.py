"""What the guard holds and what it costs, in lock-step: `python -m benchmarks.guard {abuse,cost,cell,cautious}`."""

import time
from contextlib import closing
from typing import Any, Literal

import numpy as np
import tyro

from rl_training.evaluation import run_episodes
from ur10_reach_env import load_policy
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.settings import ArmSettings, EnvSettings
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.lockstep import GuardedArm
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.mdp.task import UNSEEN_SEED
from ur10_reach_env.robots.joints import JOINT_RANGE
from ur10_reach_env.robots.model import RobotName, load_robot
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.scene import Scene

Sim = Literal["gazebo", "mujoco"]
AS_TRAINED = RealArmSettings(simulator="robot_server")
BRISK = RealArmSettings(max_tool_speed=1.5, max_joint_acceleration=10)
BOXES = np.array(
    [(-0.77, -1.5, -0.7, -0.76, 1.5, 1.5), (0.45, 0.25, 0, 0.9, 0.7, 0.25), (0.5, -0.5, 0, 0.55, -0.45, 1)]
)
"""A thin wall, a crate and a post, in shares of the robot's reach."""


def crowded(robot: RobotName) -> dict[str, Any]:
    reach = load_robot(robot).reach
    tool = {"tool_offset": (0, 0, 0.12 * reach), "tool_radius": 0.04 * reach}
    return {"task": "pose", "robot": robot, "boxes": (BOXES * reach).tolist(), **tool}


class TimedGuard(Guard):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.seconds: list[float] = []

    def admit(self, *arguments: Any) -> Any:
        start = time.thread_time()
        plan = super().admit(*arguments)
        self.seconds.append(time.thread_time() - start)
        return plan

    def timing(self) -> str:
        mean, p99 = 1000 * np.mean(self.seconds), 1000 * np.percentile(self.seconds, 99)
        return f"{mean:.2f} ms a cycle, {p99:.2f} ms at the 99th percentile"


def abuse(sim: Sim = "gazebo", cycles: int = 25_000, only: str | None = None) -> None:
    """Random and bang-bang actions at full speed: `cycles` in each of six set-ups, with no reset."""
    setups: dict[str, tuple[RealArmSettings, dict[str, Any]]] = {
        "reach": (AS_TRAINED, {"task": "reach"}),
        "catch": (AS_TRAINED, {"task": "catch"}),
        "cell": (BRISK, crowded("ur10")),
        "cautious": (RealArmSettings(), {"task": "reach", "mounting_height": 0}),
        "ur3e": (AS_TRAINED, crowded("ur3e")),
        "ur20": (AS_TRAINED, crowded("ur20")),
    }
    for seed, (name, (settings, values)) in enumerate(setups.items()):
        if only not in (None, name):
            continue
        rng, task = np.random.default_rng(seed), EnvSettings.parse(values).make_task()
        scene, period, full_speed = task.scene, task.plant.limits.period, task.scene.robot.speed
        guard = TimedGuard(settings, scene, period)
        states: list[ArmState] = []
        hindered = 0
        with closing(GuardedArm(make_arm(ArmSettings(sim=sim), scene, 1, period), guard)) as arm:
            state = arm.reset(np.arange(1), np.array([task.start_pose]))
            while len(states) < cycles:
                action = rng.uniform(-1, 1, (1, 6))
                velocity = full_speed * (np.sign(action) if rng.random() < 0.5 else action)
                for _ in range(min(rng.choice([1, 1, 3, 10, 60]), cycles - len(states))):
                    states.append(state := arm.step(Reference(state.position, velocity)))
                    hindered += bool(guard.obstacle)
        position, velocity = np.array([(state.position[0], state.velocity[0]) for state in states]).swapaxes(0, 1)
        commanded = np.array([state.reference.velocity[0] for state in states])
        tool, soon = (guard.kinematics.tool_pose(position + ahead * velocity) for ahead in (0, 1e-5))
        tool_speed = np.linalg.norm((soon - tool) @ np.array([[0, 0, 0, 1], [*scene.tool_offset, 1]]).T, axis=1) / 1e-5
        gaps = np.array([guard.clearance.distances(joints) for joints in position])
        usual = guard.clearance.wanted == settings.clearance
        print(
            f"{name}: {len(states)} cycles, {hindered} hindered, {np.mean(commanded.any(axis=1)):.0%} in motion, "
            f"{sum(state.collision[0] for state in states)} contacts\n"
            f"  least gap {gaps[:, usual].min():.4f} m, between neighbours {gaps[:, ~usual].min():.4f} m; "
            f"to a joint's end {(JOINT_RANGE - np.abs(position)).min():.4f} rad\n"
            f"  share of the limit, commanded (measured): joint speed {np.abs(commanded / full_speed).max():.4f} "
            f"({np.abs(velocity / full_speed).max():.4f}), acceleration "
            f"{np.abs(np.diff(commanded, axis=0)).max() / period / guard.acceleration:.4f} "
            f"({np.abs(np.diff(velocity, axis=0)).max() / period / guard.acceleration:.4f}), "
            f"tool speed ({tool_speed.max() / guard.tool_speed:.4f})\n  {guard.timing()}"
        )


def play(name: str, settings: RealArmSettings | None, sim: Sim, episodes: int, **overrides: Any) -> tuple[Any, Any]:
    policy = load_policy(name)
    values = policy.env_settings(sim=sim, **overrides)
    with closing(UR10VectorEnv(1, autoreset_mode="Disabled", **values)) as env:
        guard = None
        if settings:
            scene = env.episodes.arm.scene
            on_a_table = Scene.of(scene.cell.replace(mounting_height=0), scene.bodies)
            guard = TimedGuard(settings, scene if settings.simulator else on_a_table, env.episodes.arm.period)
            env.episodes.arm = GuardedArm(env.episodes.arm, guard)
        return run_episodes(env, policy, episodes, UNSEEN_SEED), guard


def cost(sim: Sim = "gazebo", episodes: int = 1000) -> None:
    """The shipped policies' success without and with the guard, set to the limits that they were trained with."""
    for name in ("reach", "catch"):
        (free, _), (guarded, guard) = (play(name, settings, sim, episodes) for settings in (None, AS_TRAINED))
        for label, table in (("without", free), ("with", guarded)):
            success, collisions, steps = (table[key].mean() for key in ("is_success", "collision", "steps"))
            print(f"{name} {label} the guard: success {success:.1%}, collisions {collisions:.1%}, {steps:.1f} steps")
        print(f"  {guard.timing()}")


def cell(policy: str, /, sim: Sim = "gazebo", episodes: int = 200, hold: bool = False) -> None:
    """A policy behind the guard in its own cell. Unless it has to `hold`, an episode ends at its first success."""
    table, guard = play(policy, AS_TRAINED, sim, episodes, hold=hold)
    print(f"success {table['is_success'].mean():.1%}, collisions {table['collision'].mean():.1%}; {guard.timing()}")


def cautious(sim: Sim = "gazebo", episodes: int = 1000) -> None:
    """`reach` at a real arm's defaults, with a minute for each target."""
    table, guard = play("reach", RealArmSettings(), sim, episodes, max_steps=750)
    allowed = np.array([allows(guard, target) for target in table["target"]])
    success, seconds = table["is_success"][allowed], table["steps"][allowed] * guard.period
    print(
        f"{success.sum()} of {allowed.sum()} allowed targets ({success.mean():.1%}), in {seconds[success].mean():.1f} s"
    )
    print(f"  {table['collision'].sum()} collisions; {guard.timing()}")


def allows(guard: Guard, target: np.ndarray) -> bool:
    try:
        guard.check_target(target)
    except ValueError:
        return False
    return True


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({each.__name__: each for each in (abuse, cost, cell, cautious)})
