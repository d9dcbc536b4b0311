"""Inverse kinematics in closed form."""

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import HALF_TURN, Kinematics
from ur10_reach_env.robots.model import Robot

SHOULDER, WRIST, ELBOW = 1 - 2 * np.indices((2, 2, 2)).reshape(3, 8)
"""The sign that each of the eight branches takes at each choice."""
ROUNDING = 1e-9
SLACK = 0.01
"""A calibrated arm may reach what the nominal one just misses."""
NEWTON_STEPS = 6
DAMPING = 1e-8
TOLERANCE = 1e-5


def solve(robot: Robot, poses: Array) -> Array:
    """The joints (n, 8, 6), within ±π, that put `tool0` at (n, 4, 4) poses in `base_link`. NaN where a branch has none.

    With wrist 2 at 0 or π there are endless solutions. A branch then tries one, which may be out of reach.
    """
    slack = 0 if robot.calibration is None else SLACK
    joints, found = nominal_solutions(robot.lengths, poses[:, :3], slack=slack)
    joints[~found] = np.nan
    if robot.calibration is not None:
        joints[found] = _refine(robot.kinematics, joints[found], poses[np.nonzero(found)[0]])
    joints[np.isnan(joints).any(axis=-1)] = np.nan
    return (joints + np.pi) % (2 * np.pi) - np.pi


def nominal_solutions(
    lengths: Array, poses: Array, branches: np.ndarray | slice = np.s_[:], slack: float = 0
) -> tuple[Array, np.ndarray]:
    """The joints (n, branches, 6) of a flawless arm for the upper (n, 3, 4) of poses, and which of them attain it."""
    d1, a2, a3, d4, d5, d6 = lengths
    shoulder_sign, wrist_sign, elbow_sign = SHOULDER[branches], WRIST[branches], ELBOW[branches]
    x, y, z, flange = (poses * np.diag(HALF_TURN)[:3, None]).T[..., None]  # Each (3, n, 1).
    wrist = flange - d6 * z
    # The wrist lies d4 beside the upright plane in which shoulder and elbow turn.
    aside = d4 / np.maximum(np.hypot(wrist[0], wrist[1]), ROUNDING)
    base = np.arctan2(wrist[1], wrist[0]) + np.pi / 2 + shoulder_sign * _arccos(aside, slack)
    sine, cosine = np.sin(base), np.cos(base)
    across_x, across_y, across_z = (axis[0] * sine - axis[1] * cosine for axis in (x, y, z))
    wrist_2 = wrist_sign * np.arctan2(np.hypot(across_x, across_y), across_z)
    wrist_3 = np.arctan2(-wrist_sign * across_y, wrist_sign * across_x)
    # What is left is an arm of two links in that plane.
    axis_2 = -(x * np.sin(wrist_3) + y * np.cos(wrist_3))
    end = wrist - d5 * axis_2
    out, up = end[0] * cosine + end[1] * sine, end[2] - d1
    stretch = (out**2 + up**2 - a2**2 - a3**2) / (2 * a2 * a3)
    elbow = elbow_sign * _arccos(stretch, slack)
    shoulder = np.arctan2(up, out) - np.arctan2(a3 * np.sin(elbow), a2 + a3 * np.cos(elbow))
    wrist_1 = np.arctan2(axis_2[0] * cosine + axis_2[1] * sine, -axis_2[2]) - shoulder - elbow
    found = np.maximum(np.abs(aside), np.abs(stretch)) <= 1 + slack + ROUNDING
    return np.stack([base, shoulder, elbow, wrist_1, wrist_2, wrist_3], axis=-1), found


def _arccos(cosine: Array, slack: float) -> Array:
    """With `slack` it keeps off the ends, which are singular poses from which Newton's method finds no way."""
    return np.arccos(np.clip(cosine, slack / 2 - 1, 1 - slack / 2))


def _refine(kinematics: Kinematics, joints: Array, poses: Array) -> Array:
    """Newton's method, from the nominal arm's solutions to the calibrated one's."""
    for _ in range(NEWTON_STEPS):
        frames = kinematics.frames(joints)[:, :, :3]
        axes, tool = frames[..., 2], frames[-1]
        turn = np.cross(tool[..., :3], poses[:, :3, :3], axis=1).sum(axis=2) / 2
        error = np.hstack([poses[:, :3, 3] - tool[..., 3], turn])
        jacobian = np.dstack([np.cross(axes, tool[..., 3] - frames[..., 3]), axes]).transpose(1, 2, 0)
        step = np.linalg.solve(jacobian.mT @ jacobian + DAMPING * np.eye(6), jacobian.mT @ error[..., None])
        joints = joints + step[..., 0]
    off = np.abs(kinematics.tool_pose(joints) - poses).max(axis=(1, 2))
    return np.where(off[:, None] < TOLERANCE, joints, np.nan)
