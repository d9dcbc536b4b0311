"""Predicts where each thrown ball comes down."""

import threading
from pathlib import Path

import numpy as np
import rospy
from geometry_msgs.msg import Point, PointStamped, PoseStamped
from std_msgs.msg import ColorRGBA, String
from visualization_msgs.msg import Marker

from ball_trajectory.area import CatchingArea
from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import MIN_SAMPLES, Prediction, Status
from ball_trajectory.predictors import PredictorName
from ball_trajectory.scenarios import load_scenario
from ball_trajectory.stream import BallStream
from rl_base.ros.frames import FrameListener, stamped_point
from rl_base.ros.node import given_parameters, run_node
from rl_base.settings import Settings
from rl_base.transforms import BASE_FRAME

_ARC_POINTS = 24
_ARC_PERIOD_S = 0.03
_ARC_LIFETIME_S = 0.3
_ARC_WIDTH_M = 0.01
_ARC_COLOR = ColorRGBA(0.2, 0.7, 1.0, 1.0)


class Parameters(Settings):
    predictor: PredictorName | None = None
    throws: str | None = None
    """The scenario whose predictor is the default; without one, that is the filter."""
    min_samples: int = MIN_SAMPLES
    plane_z: float = 0.0
    calibration: Path | None = None
    frame: str = BASE_FRAME


class TrajectoryPrediction:
    def __init__(self, parameters: Parameters) -> None:
        calibration = Calibration.load(parameters.calibration.expanduser()) if parameters.calibration else None
        usual = load_scenario(parameters.throws).predictor if parameters.throws and not calibration else "filter"
        self._stream = BallStream(
            parameters.predictor or usual, CatchingArea(plane_z=parameters.plane_z), parameters.min_samples, calibration
        )
        self._frames = FrameListener(parameters.frame)
        self._lock = threading.Lock()
        self._last_status = ""
        self._arc_time = 0.0
        self._intercept = rospy.Publisher("ball/intercept", PointStamped, queue_size=10, tcp_nodelay=True)
        self._status = rospy.Publisher("ball/status", String, queue_size=10, latch=True)
        self._arc = rospy.Publisher("ball/arc", Marker, queue_size=1)
        self._report(Status.NOT_IN_FLIGHT.text)
        rospy.Subscriber("ball/position", PointStamped, self._on_ball, queue_size=100, tcp_nodelay=True)
        rospy.Subscriber("ball/pose", PoseStamped, self._on_ball, queue_size=100, tcp_nodelay=True)

    def _on_ball(self, message: PointStamped | PoseStamped) -> None:
        time = (message.header.stamp or rospy.Time.now()).to_sec()
        with self._lock:
            try:
                position = self._frames.position(message)
            except ValueError as error:
                rospy.logwarn_throttle(5, f"the ball is refused: {error}")
                self._report(f"refused: {error}")
                return
            target = self._stream.update(time, position)
            if target is None:
                return
            if target.ok[0]:
                self._publish(target, time)
            self._report(Status(target.status[0]).text)

    def _publish(self, target: Prediction, time: float) -> None:
        intercept = stamped_point(target.point[0], rospy.Time.from_sec(float(target.time[0])), self._frames.frame)
        self._intercept.publish(intercept)
        if self._arc.get_num_connections() and abs(time - self._arc_time) >= _ARC_PERIOD_S:
            self._arc_time = time
            points = self._stream.predictor.ahead(np.linspace(0, target.time - time, _ARC_POINTS))[:, 0]
            arc = Marker(ns="arc", type=Marker.LINE_STRIP, color=_ARC_COLOR, lifetime=rospy.Duration(_ARC_LIFETIME_S))
            arc.header.frame_id, arc.pose.orientation.w, arc.scale.x = self._frames.frame, 1.0, _ARC_WIDTH_M
            arc.points = [Point(*point) for point in points.tolist()]
            self._arc.publish(arc)

    def _report(self, status: str) -> None:
        if status != self._last_status:
            self._last_status = status
            self._status.publish(status)


def _serve() -> None:
    TrajectoryPrediction(Parameters.parse(given_parameters()))
    rospy.spin()


def main() -> None:
    run_node("trajectory_prediction", _serve)
