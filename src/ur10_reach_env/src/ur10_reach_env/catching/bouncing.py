"""How lively a ball may be and still be kept: by the policy, and by a cup that stands still."""

import math
from dataclasses import replace

import numpy as np

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.arms.base import Arm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import play
from ur10_reach_env.mdp.balls.keeping import KEEP_S
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.cup import WALL_M, seen_from
from ur10_reach_env.scene.scene import Scene

RESTITUTIONS = np.linspace(0, 0.6, 7).round(1)
UPRIGHT = np.array([0, -np.pi / 2, np.pi / 2, -np.pi / 2, np.pi / 2, 0])
"""Joints at which the cup opens straight up. Wrist 1 tips it forward."""


def kept_by_restitution(policy: Policy, settings: EnvSettings, episodes: int, seed: int) -> Array:
    """On MuJoCo, for each of `RESTITUTIONS`: the share that the policy keeps, and that a standing cup does, (k, 2)."""
    shares = []
    for restitution in RESTITUTIONS:
        changed = settings.on_mujoco().replace(restitution=restitution)
        table = play(policy, changed, episodes, seed)
        velocity = table["contact_velocity"][np.isfinite(table["contact_time"])]
        standing = standing_cup_keeps(changed.scene, velocity).mean() if len(velocity) else np.nan
        shares.append((table["is_success"].mean(), standing))
    return np.array(shares)


def standing_cup_keeps(scene: Scene, velocity: Array, period: float = 1 / 30) -> np.ndarray:
    """For balls with these (n, 3) velocities at the mouth, each of which flies straight down its cup's axis."""
    scene = replace(scene, cell=scene.cell.replace(boxes=(), bodies=(), joint_limits=None))
    count, speed = len(velocity), np.linalg.norm(velocity, axis=1)
    joints = UPRIGHT + np.arccos(-velocity[:, 2] / speed)[:, None] * np.eye(6)[3]
    arm, poses = MujocoArm(scene, count, period), scene.robot.kinematics.tool_pose(joints)
    arm.reset(np.arange(count), joints)
    arm.throw(np.stack([poses[:, :3] @ [*scene.tool_offset, 1], -speed[:, None] * poses[:, :3, 2]], axis=1))
    *_, last = (arm.step(Reference.at_rest(joints)) for _ in range(math.ceil(KEEP_S / period)))
    assert last.ball
    assert scene.cup
    return scene.cup.holds(seen_from(poses, last.ball.position))


def dropped_restitution(arm: Arm, height: float) -> float:
    """As a drop into the upright cup of one arm shows it: the root of the rebound's height over the fall's."""
    assert arm.scene.ball
    state = arm.reset(np.arange(1), UPRIGHT[None])
    lying = arm.kinematics.tool_position(UPRIGHT[None])[0] + (0, 0, WALL_M + arm.scene.ball.half_size[0])
    arm.throw(np.array([[lying + np.array([0, 0, height]), np.zeros(3)]]))
    while state.ball and not state.ball.touched[0]:
        state = arm.step(state.reference)
        if state.ball and state.ball.position[0, 2] < lying[2] - height:
            return math.nan  # It fell through.
    assert state.ball
    apex = state.ball.position[0, 2] - lying[2] - state.ball.velocity[0, 2] ** 2 / (2 * GRAVITY[2])
    return math.sqrt(max(apex, 0) / height)
