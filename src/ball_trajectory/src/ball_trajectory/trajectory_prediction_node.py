"""Predicts where each thrown ball comes down."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rospy
from geometry_msgs.msg import Point, PointStamped
from std_msgs.msg import ColorRGBA, String
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import Marker

from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import MIN_SAMPLES, Prediction, Status
from ball_trajectory.predictors import PredictorName
from ball_trajectory.ros.area import shared_area
from ball_trajectory.ros.state import to_message
from ball_trajectory.ros.tracker import ball_position, subscribe_to_tracker
from ball_trajectory.settings import ThrowSettings
from ball_trajectory.stream import BallStream
from ball_trajectory.tracker_check import TrackerCheck
from rl_base.ros.frames import FrameListener, stamped_point
from rl_base.ros.node import given_parameters, run_node
from rl_base.settings import Settings
from rl_base.transforms import BASE_FRAME

_WHATEVER_THE_CLOCK = (Status.NEVER_CROSSES, Status.OUT_OF_REACH)
_ARC_POINTS = 24
_ARC_PERIOD_S = 0.03
_ARC_LIFETIME_S = 0.3
_ARC_WIDTH_M = 0.01
_ARC_COLOR = ColorRGBA(0.2, 0.7, 1.0, 1.0)


class Parameters(Settings):
    predictor: PredictorName | None = None
    throws: str | None = None
    """The scenario whose predictor and plane are the defaults; without one, those are the filter and z = 0."""
    min_samples: int = MIN_SAMPLES
    plane_z: float | None = None
    calibration: Path | None = None
    frame: str = BASE_FRAME


class TrajectoryPrediction:
    def __init__(self, parameters: Parameters) -> None:
        calibration = Calibration.load(parameters.calibration.expanduser()) if parameters.calibration else None
        scenario = ThrowSettings(throws=parameters.throws or "hard").scenario(shared_area())
        area = scenario.area if parameters.plane_z is None else replace(scenario.area, plane_z=parameters.plane_z)
        predictor = parameters.predictor or ("filter" if calibration else scenario.predictor)
        self._stream = BallStream(predictor, area, parameters.min_samples, calibration)
        self._frames = FrameListener(parameters.frame)
        self._lock = threading.Lock()
        self._check = TrackerCheck()
        self._verdict, self._last_status = Status.NOT_IN_FLIGHT, ""
        self._arc_time = 0.0
        self._intercept = rospy.Publisher("ball/intercept", PointStamped, queue_size=10, tcp_nodelay=True)
        self._status = rospy.Publisher("ball/status", String, queue_size=10, latch=True)
        self._arc = rospy.Publisher("ball/arc", Marker, queue_size=1)
        self._state = rospy.Publisher("ball/state", MultiDOFJointTrajectory, queue_size=10, tcp_nodelay=True)
        self._report_verdict()
        subscribe_to_tracker(self._on_ball)

    def _on_ball(self, message: Any) -> None:
        now = rospy.Time.now()
        time = (message.header.stamp or now).to_sec()
        with self._lock:
            try:
                position = ball_position(message, self._frames)
            except ValueError as error:
                self._report(f"refused: {error}", is_fault=True)
                return
            self._check.see_stamp(time, now.to_sec())
            self._check.see_position(time, position)
            if (target := self._stream.update(time, position)) is not None:
                self._verdict = Status(target.status[0])
                if not self._check.convention:
                    self._publish(target, time)
            self._report_verdict()

    def _report_verdict(self) -> None:
        if self._check.convention:
            self._report(f"refused: {self._check.convention}", is_fault=True)
        elif self._check.clock and self._verdict not in _WHATEVER_THE_CLOCK:
            self._report(self._check.clock, is_fault=True)
        else:
            self._report(self._verdict.text)

    def _publish(self, target: Prediction, time: float) -> None:
        if target.status[0] not in (Status.NOT_IN_FLIGHT, Status.TOO_FEW_SAMPLES) and self._state.get_num_connections():
            state = self._stream.predictor.state()
            self._state.publish(to_message(state, target.uncertainty[0], time, self._frames.frame))
        if not target.ok[0]:
            return
        intercept = stamped_point(target.point[0], rospy.Time.from_sec(float(target.time[0])), self._frames.frame)
        self._intercept.publish(intercept)
        if self._arc.get_num_connections() and abs(time - self._arc_time) >= _ARC_PERIOD_S:
            self._arc_time = time
            points = self._stream.predictor.ahead(np.linspace(0, target.time - time, _ARC_POINTS))[:, 0]
            arc = Marker(ns="arc", type=Marker.LINE_STRIP, color=_ARC_COLOR, lifetime=rospy.Duration(_ARC_LIFETIME_S))
            arc.header.frame_id, arc.pose.orientation.w, arc.scale.x = self._frames.frame, 1.0, _ARC_WIDTH_M
            arc.points = [Point(*point) for point in points.tolist()]
            self._arc.publish(arc)

    def _report(self, status: str, is_fault: bool = False) -> None:
        if is_fault:
            rospy.logwarn_throttle_identical(5, status)
        if status != self._last_status:
            self._last_status = status
            self._status.publish(status)


def _serve() -> None:
    TrajectoryPrediction(Parameters.parse(given_parameters()))
    rospy.spin()


def main() -> None:
    run_node("trajectory_prediction", _serve)
