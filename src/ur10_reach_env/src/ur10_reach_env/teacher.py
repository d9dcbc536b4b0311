"""A kinematic controller whose actions guide training under the default preset. No trained policy uses it.

It solves the inverse kinematics in the arm's plane for the wrist as it stands, facing the target or reaching over its
back, elbow up or down. It heads for the solution that it gets to soonest and safely, and turns the wrist so as to make
that sooner and safer.
"""

import numpy as np

from ur10_reach_env.presets.default import DefaultPreset, open_turn
from ur10_reach_env.robot import MOVING, Array
from ur10_reach_env.situation import Situation

# The UR10's Denavit-Hartenberg lengths, in m.
SHOULDER_HEIGHT, UPPER_ARM, FOREARM, WRIST_OFFSET, WRIST, FLANGE = 0.1273, 0.612, 0.5723, 0.163941, 0.1157, 0.0922

import os
P=dict(w1=1.5,clear=0.13,fold=2.55,swing=1.75,stretch=0.03,pm=8.,pr=1.,cyc=2.5,lead=0.7,wg=6.,tot=0.1,over=0.,ph=8.)
P.update(eval(os.environ.get("TP","{}")))

FACING = np.array([1, 1, -1, -1], dtype=np.float32)[:, None]
BEND = np.array([1, -1, 1, -1], dtype=np.float32)[:, None]
NUDGE = 0.05
NUDGES = np.array([[NUDGE, 0], [0, NUDGE], [-NUDGE, 0], [0, -NUDGE]], dtype=np.float32)[:, :, None]


def demonstrate(now: Situation, preset: DefaultPreset) -> Array:
    """The (n, 5) actions that the controller would take."""
    limits = preset.limits
    joints = now.arm.reference.position.T.astype(np.float32)
    target = now.target.T.astype(np.float32)
    arms = np.arange(len(now.target))

    ways, costs = _solve(joints, target, joints[3], joints[4], FACING, BEND, preset)
    best = costs.argmin(axis=0)
    way = ways[:, best, arms].T
    _, nudged = _solve(joints, target, joints[3] + NUDGES[:, 0], joints[4] + NUDGES[:, 1], FACING[best, 0], BEND[best, 0], preset)
    seconds_saved_per_second = (nudged[2:] - nudged[:2]).T / (2 * NUDGE) * limits.speed[3:MOVING]

    slowest = (np.abs(way) / limits.speed[:3]).max(axis=1, keepdims=True)
    speed = np.abs(way) / np.maximum(P["lead"] * slowest, P["cyc"] * limits.period)
    direction = np.sign(way)
    speed = np.minimum(speed, limits.stopping_speed(np.abs(way), direction * now.arm.reference.velocity[:, :3]))
    allowed = preset.allowed_speed(now.distance[:, None] + 1e-6)[:, :3]
    action = direction * speed / allowed
    excess = np.abs(action).max(axis=1, keepdims=True) * P["lead"]
    action = np.clip(action / np.maximum(excess, 1), -1, 1)
    return np.concatenate([action, np.tanh(P["wg"] * seconds_saved_per_second)], axis=1)


def _solve(joints, target, wrist_1, wrist_2, facing, bend, preset):
    x, y, z = target
    sideways = WRIST_OFFSET + FLANGE * np.cos(wrist_2)
    forward = facing * np.sqrt(np.maximum(x * x + y * y - sideways * sideways, 0))
    down = SHOULDER_HEIGHT - z
    flange = FLANGE * np.sin(wrist_2)
    along = FOREARM + flange * np.cos(wrist_1) - WRIST * np.sin(wrist_1)
    across = flange * np.sin(wrist_1) + WRIST * np.cos(wrist_1)
    lower, span = np.sqrt(along * along + across * across), np.sqrt(forward * forward + down * down)
    fold = bend * np.arccos(np.clip((span * span - UPPER_ARM**2 - lower * lower) / (2 * UPPER_ARM * lower), -1, 1))
    elbow = fold - np.arctan2(across, along)
    pitch = -np.arctan2(forward * -1, -down) * -1
    shoulder = np.arctan2(forward, -down) - np.pi / 2 - np.arctan2(lower * np.sin(fold), UPPER_ARM + lower * np.cos(fold))
    turn = open_turn(np.arctan2(y, x) - np.arctan2(sideways, forward) - joints[0], joints[0])
    way = np.stack(np.broadcast_arrays(turn, shoulder - joints[1], elbow - joints[2]))
    seconds = np.abs(way) / preset.limits.speed[:3, None, None].astype(np.float32)

    def sunk(shoulder, elbow):
        at_elbow = preset.settings.base_height + SHOULDER_HEIGHT - UPPER_ARM * np.sin(shoulder)
        at_wrist = at_elbow - FOREARM * np.sin(shoulder + elbow)
        at_hand = at_wrist - WRIST * np.cos(shoulder + elbow + wrist_1)
        return np.maximum(P["clear"] - at_elbow, 0) * 3 + np.maximum(P["clear"] - at_wrist, 0) + np.maximum(P["clear"] - at_hand, 0)

    metres = P["pm"] * np.maximum(span + P["stretch"] - UPPER_ARM - lower, 0) + P["ph"]*(sunk(shoulder, elbow) + sunk((shoulder + joints[1]) / 2, (elbow + joints[2]) / 2))
    radians = np.maximum(np.abs(elbow) - P["fold"], 0)*3 + np.maximum(np.abs(wrist_2) - P["swing"], 0) + 3*np.maximum(np.abs(wrist_1+np.pi/2) - P["w1"], 0)
    return way, seconds.max(axis=0) + P["tot"] * seconds.sum(axis=0) + (metres + P["pr"] * radians) * (0.2 / preset.settings.speed_scale)
