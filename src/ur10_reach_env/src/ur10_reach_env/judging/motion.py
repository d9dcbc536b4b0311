"""How well an arm moves: how exactly it settles, how quick and how direct it is, and how smooth."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from rl_training.evaluation import Table
from rl_training.statistics import spread
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.judging.baselines import StraightMove
from ur10_reach_env.mdp.situation import Goal, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

ARRIVED_M = 0.01
SETTLING_S = 2
MOVING_RAD_S = 0.02
"""A joint reverses when it moves faster than this one way, and then the other."""
COMPARED_EPISODES = 500


class MotionMeter(VectorWrapper):
    """Adds to `info` what each episode's motion has been so far."""

    def __init__(self, env: UR10VectorEnv) -> None:
        super().__init__(env)
        self._episodes, count = env.episodes, env.num_envs
        self._start, self._position, self._velocity, self._acceleration, self._heading = np.zeros((5, count, 6))
        self._path, self._jerk, self._reversals, self._late_speed, self._arrival = np.zeros((5, count))

    def reset(self, **arguments: Any) -> Any:
        result = self.env.reset(**arguments)
        new = self._episodes.steps == 0
        self._start[new] = self._position[new] = self._episodes.now.arm.position[new]
        self._velocity[new] = self._acceleration[new] = self._heading[new] = 0
        self._path[new] = self._jerk[new] = self._reversals[new] = 0
        self._arrival[new] = self._late_speed[new] = np.nan
        return result

    def step(self, actions: Any) -> Any:
        *result, info = self.env.step(actions)
        now, period = self._episodes.now, self._episodes.task.plant.limits.period
        time, (position, velocity) = self._episodes.steps * period, now.arm[:2]
        acceleration = (velocity - self._velocity) / period
        heading = np.sign(velocity) * (np.abs(velocity) > MOVING_RAD_S)
        self._path += np.linalg.norm(position - self._position, axis=1)
        self._jerk += np.square(np.abs(acceleration - self._acceleration).max(axis=1)) / period
        self._reversals += (heading * self._heading < 0).sum(axis=1)
        self._heading = np.where(heading, heading, self._heading)
        self._position, self._velocity, self._acceleration = position.copy(), velocity.copy(), acceleration
        self._arrival = np.where(np.isnan(self._arrival) & (now.distance <= ARRIVED_M), time, self._arrival)
        settled = time >= self._arrival + SETTLING_S
        self._late_speed = np.where(settled, np.fmax(self._late_speed, np.abs(velocity).max(axis=1)), self._late_speed)
        measures = {
            "start_joints": self._start,
            "joint_path": self._path,
            "time_to_arrive": self._arrival,
            "jerk": np.sqrt(self._jerk / self._arrival),
            "reversals": self._reversals,
            "resting_speed": self._late_speed,
        }
        return *result, info | measures


def motion_quality(table: Table, task: Task) -> dict[str, Any]:
    """JSON values, for the rows that a `MotionMeter` gave over held episodes. Those that ended early do not count.

    A memory may lead the arm anywhere on its way, so a task that has one is not compared with a straight move.
    """
    rows = {name: column[~(table["collision"] | table.get("failed", False))] for name, column in table.items()}
    measures = {name: rows[name] for name in ("time_to_arrive", "joint_path", "jerk", "reversals", "resting_speed")}
    measures = {"settled_error": rows["distance"], "settled_angle": rows.get("angle", np.zeros(0))} | measures
    still = ~rows["target_velocity"].any(axis=1) if "target_velocity" in rows else True
    measures["resting_speed"] = np.where(still, rows["resting_speed"], np.nan)
    is_one_move = not (task.initial_memory or task.scene.objects)
    compared = np.flatnonzero(np.isfinite(rows["time_to_arrive"]) & still & is_one_move)[:COMPARED_EPISODES]
    seconds, path = _straight_moves({name: column[compared] for name, column in rows.items()}, task)
    measures["time_over_straight"] = rows["time_to_arrive"][compared] / seconds
    measures["path_over_straight"] = rows["joint_path"][compared] / np.maximum(path, 1e-6)
    return {"episodes": len(table["steps"])} | {name: spread(values) for name, values in measures.items()}


def _straight_moves(rows: Table, task: Task) -> tuple[Array, Array]:
    """The time in which the `ik` baseline would arrive on an ideal arm with nothing in its way, and its joint path."""
    start, limits = rows["start_joints"], task.plant.limits
    if not len(start):
        return np.zeros(0), np.zeros(0)
    goal = Goal(rows["target"], rotation_of(rows["target_orientation"]) if "target_orientation" in rows else None)
    move, reference, seconds = StraightMove(), Reference.at_rest(start), np.full(len(start), np.nan)
    calm = np.zeros(len(start), dtype=bool)
    for step in range(task.settings.max_steps):
        now = Situation(task.plant, ArmState(*reference, reference, calm, calm), goal)
        seconds[np.isnan(seconds) & (now.distance <= ARRIVED_M)] = max(step, 1) * limits.period
        reference = limits.advance(reference, move.velocity(now, calm))
        if np.isfinite(seconds).all() or not reference.velocity.any():
            break
    return seconds, np.linalg.norm(move.goal - start, axis=1)
