"""Draws the demo for RViz: the room, the ball and its trail, the predicted intercept, past throws and the score."""

import json
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple
from typing import Any

import numpy as np
import rospy
from geometry_msgs.msg import Point, PointStamped
from std_msgs.msg import ColorRGBA, String
from visualization_msgs.msg import Marker, MarkerArray

from ball_catch.tally import CATCHES
from ball_trajectory.prediction import is_position
from ball_trajectory.ros.area import shared_area
from ball_trajectory.ros.tracker import ball_position, subscribe_to_tracker
from rl_base.ros.frames import FrameListener
from rl_base.ros.node import given_parameters, run_node
from rl_base.transforms import BASE_FRAME, position_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.deployment import agent_task
from ur10_reach_env.ros.messages import marker

FRAME_RATE = 60
BALL_DIAMETER = 0.1  # Twice Pereira's, to be seen from across the room.
TRAIL_S = 0.5
LINGER_S = 0.5
SHOWN_THROWS = 500
SCORE_AT = (-0.3, -0.5, 1.25)
ORIGIN = (0.0, 0.0, 0.0)
BALL, INTERCEPT, AREA = (1.0, 0.6, 0.1), (0.2, 0.7, 1.0), (0.55, 0.7, 0.85)
CAUGHT, MISSED, PLAIN, STAND = (0.3, 0.9, 0.5, 1), (1.0, 0.3, 0.25, 1), (1, 1, 1, 1), (0.42, 0.46, 0.5, 1)


def _shape(
    name: str, kind: int, points: Iterable[Sequence[float] | Array], size: float, rgba: Sequence[float]
) -> Marker:
    shape = marker(name, kind, ORIGIN, size, rgba)
    shape.points = [Point(*map(float, point)) for point in points]
    if kind in (Marker.LINE_STRIP, Marker.LINE_LIST):
        shape.scale.y = shape.scale.z = 0
    return shape


def _arc(radius: float, angle: float) -> Array:
    angles = np.linspace(-angle / 2, angle / 2, 49)
    return radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def _room(base_height: float) -> list[Marker]:
    inner_radius, outer_radius, plane_z = astuple(shared_area())
    inner, outer = (_arc(radius, np.pi) + np.array([0, 0, plane_z]) for radius in (inner_radius, outer_radius))
    triangles = np.stack([inner[:-1], outer[:-1], outer[1:], inner[:-1], outer[1:], inner[1:]], axis=1)
    stand = marker("stand", Marker.CYLINDER, (0, 0, -base_height / 2), 0.22, STAND)
    stand.scale.z = max(base_height, 0.001)
    along = [(x, y) for y in np.linspace(-2, 2, 9) for x in (-1, 6)]
    across = [(x, y) for x in np.linspace(-1, 6, 15) for y in (-2, 2)]
    grid = [(*end, -base_height) for end in along + across]
    floor = _shape("floor", Marker.LINE_LIST, grid, 0.008, (*STAND[:3], 0.6))
    area = _shape("area", Marker.TRIANGLE_LIST, triangles.reshape(-1, 3), 1, PLAIN)
    area.colors = [ColorRGBA(*AREA, 0.16)] * len(area.points)  # Without colours of their own, RViz shades triangles.
    outline = _shape("outline", Marker.LINE_STRIP, [*inner, *outer[::-1], inner[0]], 0.012, (*AREA, 1))
    return [area, outline, stand, floor]


class Scene:
    def __init__(self) -> None:
        given = given_parameters()
        task, prefix = agent_task("catch", {"mounting_height": given.get("mounting_height")})
        self._frames = FrameListener(given.get("frame", prefix + BASE_FRAME))
        self._room = _room(task.scene.mounting_height)
        self._lock = threading.Lock()
        self._trail: deque[tuple[float, Array]] = deque()
        self._intercept: PointStamped | None = None
        self._landings: deque[tuple[list[float], ColorRGBA]] = deque(maxlen=SHOWN_THROWS)
        self._lasting = rospy.Publisher("catch/scene", MarkerArray, queue_size=1, latch=True)
        self._moving = rospy.Publisher("catch/ball", MarkerArray, queue_size=1)
        self._show_score("0 of 0 caught\nlast: none yet", PLAIN)
        self._diameter = 2 * task.scene.ball.half_size[0] if task.scene.ball else BALL_DIAMETER
        if task.scene.ball and given.get("ball") != "tracker":
            rospy.Subscriber(topics.PHYSICAL_BALL, PointStamped, self._on_ball, tcp_nodelay=True)
        else:
            subscribe_to_tracker(self._on_ball)
        rospy.Subscriber("ball/intercept", PointStamped, self._on_intercept, tcp_nodelay=True)
        rospy.Subscriber("catch/result", String, self._on_result)

    def _on_ball(self, message: Any) -> None:
        with suppress(ValueError), self._lock:  # trajectory_prediction tells why a ball is refused.
            if is_position(position := ball_position(message, self._frames)):
                now = rospy.get_time()
                self._trail.append((now, position))
                while not 0 <= now - self._trail[0][0] <= TRAIL_S:
                    self._trail.popleft()

    def _on_intercept(self, message: PointStamped) -> None:
        self._intercept = message

    def _on_result(self, message: String) -> None:
        result = json.loads(message.data)
        colour = CAUGHT if result["outcome"] in CATCHES else MISSED
        if result["intercept"] is not None:
            self._landings.append((result["intercept"], ColorRGBA(*colour)))
        last = f"last: {result['outcome']}, {result['closest_approach'] * 1000:.1f} mm off"
        self._show_score(f"{result['caught']} of {result['episodes']} caught\n{last}", colour)

    def _show_score(self, text: str, colour: Sequence[float]) -> None:
        score = marker("score", Marker.TEXT_VIEW_FACING, SCORE_AT, 0.12, colour)
        score.text, score.scale.x, score.scale.y = text, 0, 0
        markers = [*self._room, score]
        if self._landings:
            points, colours = zip(*self._landings, strict=True)
            markers.append(_shape("landings", Marker.SPHERE_LIST, points, 0.045, PLAIN))
            markers[-1].colors = colours
        self._publish(self._lasting, markers)

    def _show_ball(self) -> None:
        now, markers = rospy.get_time(), []
        with self._lock:
            trail = list(self._trail)
        if len(trail) > 1 and abs(now - trail[-1][0]) < LINGER_S:
            points = [position for _, position in trail]
            markers += [
                marker("ball", Marker.SPHERE, points[-1], self._diameter, (*BALL, 1)),
                _shape("trail", Marker.LINE_STRIP, points, 0.025, (*BALL, 0.99)),
            ]
            markers[-1].colors = [ColorRGBA(*BALL, alpha) for alpha in np.linspace(0, 1, len(points)).tolist()]
        if self._intercept and now < self._intercept.header.stamp.to_sec() + LINGER_S:
            ring = _arc(0.1, 2 * np.pi) + position_of(self._intercept)
            markers.append(_shape("intercept", Marker.LINE_STRIP, ring, 0.02, (*INTERCEPT, 1)))
        for each in markers:
            each.lifetime = rospy.Duration(0.2)
        self._publish(self._moving, markers)

    def _publish(self, publisher: rospy.Publisher, markers: list[Marker]) -> None:
        for each in markers:
            each.header.frame_id = self._frames.frame
        if markers:
            publisher.publish(markers)

    def run(self) -> None:
        rate = rospy.Rate(FRAME_RATE, reset=True)
        while not rospy.is_shutdown():
            self._show_ball()
            rate.sleep()


def main() -> None:
    run_node("scene", lambda: Scene().run())
