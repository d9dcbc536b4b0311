"""How far near, streamed and dragged targets move the arm under rl_agent_node, and how often it holds instead."""

from collections.abc import Iterator

import numpy as np
import tyro
from scipy.spatial.transform import Rotation

from rl_agent_node.agent import ARM
from rl_agent_node.lockstep import LockstepNode
from ur10_reach_env import load_policy
from ur10_reach_env.envs.policy_region import policy_region
from ur10_reach_env.mdp.resets import free_poses
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.mdp.task import UNSEEN_SEED, Task
from ur10_reach_env.robots.joints import Array


def episodes(world: Task, node: LockstepNode, rng: np.random.Generator) -> Iterator[Goal]:
    """Each one's first goal, once the arm has gone there from its start pose."""
    world.seed(rng)
    while True:
        node.start(world.start_pose)
        world.resample(ARM, {})
        world.begin(ARM, world.start_pose[None], rng)
        node.go(goal := world.goal(np.zeros(1))._replace(velocity=None, spheres=None))
        if node.pursuit.approach and node.pursuit.approach.is_there:
            node.start(node.path[-1])
            yield goal


def starts(kind: str, world: Task, node: LockstepNode, rng: np.random.Generator) -> Iterator[Array]:
    if kind == "on a target":
        yield from (node.path[-1] for _ in episodes(world, node, rng))
    while True:
        yield from free_poses(node.guard.scene, rng, 64)


def nudge(node: LockstepNode, joints: Array, rng: np.random.Generator) -> Goal:
    """Uniform up to 5 cm and 15° from the tool."""
    pose, (way, axis) = node.plant.kinematics.tool_pose(joints[None])[0], rng.normal(size=(2, 3))
    shift, turn = (each / np.linalg.norm(each) * rng.random() for each in (way, axis))
    rotation = Rotation.from_rotvec(15 * turn, degrees=True).as_matrix() @ pose[:3, :3]
    return node.agent.goal(pose[:3] @ node.plant.tip_point + 0.05 * shift, rotation, 0)


def near(world: Task, node: LockstepNode, kind: str, count: int, rng: np.random.Generator) -> str:
    """A refusal is needless if the detour, once allowed, stays within 15 cm and 45°."""
    region, source = policy_region(world), starts(kind, world, node, rng)
    rows: list[tuple] = []

    def extent() -> tuple[float, float]:
        tips = node.plant.tip_position(node.path)
        return np.linalg.norm(tips - tips[0], axis=1).max(), np.degrees(np.abs(node.path - node.path[0]).max())

    while len(rows) < count:
        goal = nudge(node, joints := next(source), rng)
        if region.objection(goal.position[0], None if goal.rotation is None else goal.rotation[0]):
            continue
        node.start(joints)
        node.go(goal)
        metres, degrees = extent()
        if held := node.detour():
            node.go(goal)
        rows.append((metres, degrees, held, held and metres > 0.01, held and np.less(extent(), (0.15, 45)).all()))
    (metres, degrees), (held, late, needless) = np.max(rows, axis=0)[:2], np.sum(rows, axis=0)[2:]
    return (
        f"at most {100 * metres:.1f} cm and {degrees:.0f}°; held for {held:.0f} of {count}, "
        f"{late:.0f} of them after moving, {needless:.0f} needlessly"
    )


def dragged(world: Task, node: LockstepNode, speed: float, count: int, rng: np.random.Generator) -> str:
    """Along a straight line of 30 cm in the task's region, with the orientation kept."""
    source, held, done = episodes(world, node, rng), 0, 0
    while done < count:
        goal, way = next(source), rng.normal(size=3)
        way *= 0.3 / np.linalg.norm(way)
        line = goal.position + np.linspace(0, way, round(0.3 / speed / node.guard.period))
        if world.region.contains(line).all() and world.admits(line[-1:], goal.rotation).all():
            refused = False
            for place in line:
                node.cycle(goal._replace(position=place[None], velocity=way[None] * (speed / 0.3)))
                refused |= bool(node.pursuit.leash.refusal)
            node.go(goal._replace(position=line[-1:]))
            held, done = held + (refused or bool(node.pursuit.leash.refusal)), done + 1
    return f"held in {held} of {count}"


def main(
    policies: tuple[str, ...] = ("reach", "pose"),
    robot: str = "ur5e",
    count: int = 400,
    seed: int = 0,
    real: bool = True,
) -> None:
    """With a real arm's limits, or a simulator's."""
    for name in policies:
        policy, rng = load_policy(name, robot=robot), np.random.default_rng(UNSEEN_SEED + seed)
        node = LockstepNode(policy, simulator=None if real else "robot_server")
        for kind in ("on a target", "in any free pose"):
            print(f"{name}, near targets, starting {kind}: {near(policy.task, node, kind, count, rng)}", flush=True)
        for speed in (0.1, 1):
            print(f"{name}, dragged at {speed} m/s: {dragged(policy.task, node, speed, count // 4, rng)}", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
