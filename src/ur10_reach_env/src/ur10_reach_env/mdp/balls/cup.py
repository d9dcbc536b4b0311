"""A ball that flies at a cup: what the policy is told of it, and what the task remembers of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ball_trajectory.ballistics import BallState
from ball_trajectory.prediction import REACH_MARGIN_M, Predictor
from ball_trajectory.throws import Throws
from ur10_reach_env.mdp.balls import keeping, meeting
from ur10_reach_env.mdp.balls.flights import FOLLOW_THROUGH_S, expectation, free_flight, goal_of
from ur10_reach_env.mdp.balls.keeping import NO_FATE, Fate
from ur10_reach_env.mdp.balls.meeting import BALL_RADIUS_M
from ur10_reach_env.mdp.balls.settings import CupSettings
from ur10_reach_env.mdp.balls.task import BallTask
from ur10_reach_env.mdp.regions import Region
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Goal, Situation
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.bodies import BALL, Body
from ur10_reach_env.scene.scene import Scene

RESTITUTION = {"soft": 0.1, "lively": 0.3}
TIPPING_RAD = 1.6


class CupTask(BallTask):
    Settings = CupSettings
    initial_memory = meeting.MEMORY | keeping.MEMORY

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        if not scene.cup or scene.cup.radius <= BALL_RADIUS_M:
            raise ValueError("the task cup needs the tool_shape 'cup', and a tool_radius that has room for the ball")
        super().__init__(settings, scene, count, kinematics)
        self._cup = scene.cup

    @classmethod
    def bodies_for(cls, settings: CupSettings) -> Sequence[Body]:
        bounce = RESTITUTION[settings.ball] if settings.restitution is None else settings.restitution
        return [] if settings.surrogate else [replace(BALL, size=BALL_RADIUS_M, kind="free", restitution=bounce)]

    def own_region(self) -> Region:
        return replace(self.scenario.area, outer_radius=self.scenario.area.outer_radius + REACH_MARGIN_M)

    def mixed_in(self) -> Sequence[str]:
        return ("hard", "anywhere") if self.settings.surrogate else ()

    def prediction(self, predictor: Predictor, time: float, last: Array | float) -> Array:
        known = (predictor.samples >= predictor.min_samples) & (time < self.times[-1])
        return np.where(known[:, None], expectation(predictor.state(), time - predictor.time, predictor.area), np.nan)

    def truth(self, throws: Throws) -> Rows:
        return {"flight": free_flight(throws, self.times, self.plant.limits.period)}

    def goal(self, time: Array) -> Goal:
        cycle = self.cycle(time)
        goal, flight = goal_of(self.drawn["prediction"][cycle]), self.drawn["flight"][cycle]
        extra = {**goal.extra, "time": time, "time_to_end": self.drawn["end_time"] - time}
        return goal._replace(bodies={"ball": flight[:, 0]}, extra=extra, flight=flight)

    def goal_for(self, estimate: BallState, age: Array) -> Goal:
        """For a live ball, from the predictor's estimate of (n,) seconds ago."""
        return goal_of(expectation(estimate, age, self.scenario.area))

    def remember(self, before: Situation, now: Situation) -> Mapping[str, np.ndarray]:
        flying = ~(now.arm.ball.touched if now.arm.ball else now.memory["met"])
        over = now.goal.extra["time_to_end"] < -FOLLOW_THROUGH_S
        struck = keeping.struck(before, now, flying)
        met = meeting.meeting(before, now, self._cup, struck) | {"struck": struck}
        if now.arm.ball:
            return met | keeping.keeping(before, now, self._cup, struck, over)
        if not self.settings.surrogate:
            raise ValueError("only sim mujoco and sim gazebo can tell whether a ball is kept")
        likely = np.where(meeting.likely_kept(met, self._cup), Fate.KEPT, Fate.NOT_REACHED)
        return met | {"outcome": np.where(over, likely, NO_FATE)}

    @property
    def tipped_pose(self) -> Array:
        """The start pose, with wrist 1 turned so that the ball rolls out."""
        poses = self.start_pose + np.outer((TIPPING_RAD, -TIPPING_RAD), np.eye(6)[3])
        return poses[self.plant.kinematics.tool_pose(poses)[:, 2, 2].argmin()]
