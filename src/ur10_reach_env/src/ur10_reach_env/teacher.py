"""A kinematic controller whose actions guide training under the default preset. No trained policy uses it.

It solves the inverse kinematics in the arm's plane for the wrist as it stands: facing the target or reaching over its
back, with the elbow bent either way. It heads for the solution that it gets to soonest and safely, and turns the wrist
so as to make that sooner and safer. Arrays here have the arms on their last axis, and candidates before it.
"""

from dataclasses import dataclass

import numpy as np

from ur10_reach_env.presets.default import DefaultPreset, open_turn
from ur10_reach_env.robots.ur10 import MOVING, Array
from ur10_reach_env.situation import Situation

# The UR10's Denavit-Hartenberg lengths, in m.
SHOULDER_HEIGHT, UPPER_ARM, FOREARM, WRIST_OFFSET, WRIST, FLANGE = 0.1273, 0.612, 0.5723, 0.163941, 0.1157, 0.0922

FACING, BEND = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], dtype=np.float32)[..., None]
NUDGE = 0.05
NUDGES = np.array([[NUDGE, 0, -NUDGE, 0], [0, NUDGE, 0, -NUDGE]], dtype=np.float32)[..., None]

WRIST_GAIN = 6
RESPONSE_CYCLES = 2.5
HURRY = 0.7
"""The other joints arrive after this share of the slowest one's time."""

# A solution costs its travel time plus these penalties, in seconds at a fifth of full speed.
REFERENCE_SPEED_SCALE = 0.2
COST_OF_ALL_TRAVEL = 0.1
GOAL_HEIGHT, COST_PER_METRE_LOWER = 0.14, 60
SPARE_REACH, COST_PER_METRE_SHORT = 0.02, 30
ELBOW_FOLD, WRIST_FOLD, COST_PER_RADIAN_CRAMPED = 2.5, 1.3, 3
WRIST_1_REST, WRIST_2_REST, COST_OF_WRIST_1, COST_OF_WRIST_2 = -1.3, -0.7, 0.25, 0.05

# The shoulder lifts the arm when a joint is about to sink below this height above the ground.
DANGER_HEIGHT, DANGER_DEPTH, LOOK_AHEAD_S = 0.1, 0.03, 0.35
EXTRA_ELBOW_RADIUS, LESS_FLANGE_RADIUS = 0.04, 0.04


def demonstrate(now: Situation, preset: DefaultPreset) -> Array:
    """The (n, 5) actions that the controller would take."""
    limits = preset.limits
    joints, target = now.arm.reference.position.T.astype(np.float32), now.target.T.astype(np.float32)
    plan = _Plan(joints, target, preset)
    wrist, top_speed = joints[3:MOVING], limits.speed[:MOVING, None]
    allowed = preset.allowed_speed(now.distance[:, None] + 1e-6).T

    best = plan.cost(wrist[:, None], FACING, BEND).argmin(axis=0)
    facing, bend = FACING[best, 0], BEND[best, 0]
    nudged = plan.cost(wrist[:, None] + NUDGES, facing, bend)
    wrist_action = np.tanh(WRIST_GAIN * (nudged[2:] - nudged[:2]) / (2 * NUDGE) * top_speed[3:])

    response = RESPONSE_CYCLES * limits.period
    way, _ = plan.solve(wrist + wrist_action * allowed[3:] * response, facing, bend)
    far = np.abs(way)
    braking = limits.stopping_speed(far, np.sign(way) * now.arm.reference.velocity.T[:3])
    velocity = np.clip(way / np.maximum(HURRY * (far / top_speed[:3]).max(axis=0), response), -braking, braking)
    action = np.concatenate([velocity / allowed[:3], wrist_action])
    action = np.clip(action / np.maximum(HURRY * np.abs(action).max(axis=0), 1), -1, 1)

    travel = np.clip(action[1:3] * allowed[1:3] * (LOOK_AHEAD_S * plan.time_scale), -far[1:], far[1:])
    danger = np.clip((DANGER_HEIGHT - plan.height(travel, wrist)) / DANGER_DEPTH, 0, 1)
    action[1] += danger * (np.sign(-np.pi / 2 - joints[1]) - action[1])
    return action.T


@dataclass(frozen=True)
class _Plan:
    joints: np.ndarray
    target: np.ndarray
    preset: DefaultPreset

    @property
    def time_scale(self) -> float:
        return REFERENCE_SPEED_SCALE / self.preset.settings.speed_scale

    def solve(self, wrist: np.ndarray, facing: np.ndarray, bend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far base, shoulder and elbow have to turn, and how much farther the arm could reach."""
        x, y, z = self.target
        sideways = WRIST_OFFSET + FLANGE * np.cos(wrist[1])
        forward, up = facing * np.sqrt(np.maximum(x * x + y * y - sideways * sideways, 0)), z - SHOULDER_HEIGHT
        # Forearm and wrist act as one link, from the elbow to the tool.
        flange, sine, cosine = FLANGE * np.sin(wrist[1]), np.sin(wrist[0]), np.cos(wrist[0])
        along, across = FOREARM + flange * cosine - WRIST * sine, flange * sine + WRIST * cosine
        lower, span = np.sqrt(along * along + across * across), np.sqrt(forward * forward + up * up)
        fold = bend * np.arccos(np.clip((span * span - UPPER_ARM**2 - lower * lower) / (2 * UPPER_ARM * lower), -1, 1))
        elbow = fold - np.arctan2(across, along)
        lift = np.arctan2(lower * np.sin(fold), UPPER_ARM + lower * np.cos(fold))
        shoulder = np.arctan2(forward, up) - np.pi / 2 - lift
        # It goes the way round that the policy observes.
        turn = open_turn(np.arctan2(facing * y, facing * x) - self.joints[0], self.joints[0])
        turn = turn - facing * np.arctan2(sideways, np.abs(forward))
        return np.stack([turn, shoulder - self.joints[1], elbow - self.joints[2]]), UPPER_ARM + lower - span

    def cost(self, wrist: np.ndarray, facing: np.ndarray, bend: np.ndarray) -> np.ndarray:
        way, spare = self.solve(wrist, facing, bend)
        seconds = np.abs(way) / self.preset.limits.speed[:3, None, None].astype(np.float32)
        lower = sum(share * np.maximum(GOAL_HEIGHT - self.height(share * way[1:], wrist), 0) for share in (0.5, 1))
        cramped = np.maximum(np.abs(self.joints[2] + way[2]) - ELBOW_FOLD, 0)
        cramped += np.maximum(np.abs(wrist[0] + np.pi / 2) - WRIST_FOLD, 0)
        penalty = (
            COST_PER_METRE_SHORT * np.maximum(SPARE_REACH - spare, 0)
            + COST_PER_METRE_LOWER * lower
            + COST_PER_RADIAN_CRAMPED * cramped
            + COST_OF_WRIST_1 * (wrist[0] - WRIST_1_REST) ** 2
            + COST_OF_WRIST_2 * (wrist[1] - WRIST_2_REST) ** 2
        )
        return seconds.max(axis=0) + COST_OF_ALL_TRAVEL * seconds.sum(axis=0) + penalty * self.time_scale

    def height(self, travel: np.ndarray, wrist: np.ndarray) -> np.ndarray:
        """Of the lowest joint above the ground, once shoulder and elbow have turned by `travel`."""
        upper_arm = self.joints[1] + travel[0]
        forearm = upper_arm + self.joints[2] + travel[1]
        elbow = self.preset.settings.base_height + SHOULDER_HEIGHT - UPPER_ARM * np.sin(upper_arm)
        wrist_1 = elbow - FOREARM * np.sin(forearm)
        wrist_2 = wrist_1 - WRIST * np.cos(forearm + wrist[0])
        tool = wrist_2 - FLANGE * np.sin(wrist[1]) * np.sin(forearm + wrist[0])
        return np.minimum.reduce([elbow - EXTRA_ELBOW_RADIUS, wrist_1, wrist_2, tool + LESS_FLANGE_RADIUS])
