"""What rostests need to judge the robot server's simulated arm."""

import unittest
from collections.abc import Callable, Sequence

import numpy as np
import rospy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Header
from std_srvs.srv import SetBool, Trigger

from rl_base.ros.testing import record, wait_until
from rl_base.transforms import BASE_FRAME
from ur10_reach_env.guard.interlock import RESTING_SPEED
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.ros import topics

REACTION_S = 0.05
"""Braking may start this long after one action cycle and the command delay."""


def switch(service: str, value: bool) -> tuple[bool, str]:
    rospy.wait_for_service(service, 90)
    response = rospy.ServiceProxy(service, SetBool)(value)
    return response.success, response.message


def by_joint(state: JointState, field: str) -> Array:
    return np.array([getattr(state, field)[state.name.index(name)] for name in JOINTS])


def stamped_pose(
    position: Sequence[float] | Array, xyzw: Sequence[float], stamp: rospy.Time | None = None
) -> PoseStamped:
    return PoseStamped(Header(stamp=stamp, frame_id=BASE_FRAME), Pose(Point(*position), Quaternion(*xyzw)))


class ArmTest(unittest.TestCase):
    """Watches the true joints, and fails any test in which the arm touches something."""

    kinematics = load_robot("ur10").kinematics
    states: list[JointState]
    contacts: list[Bool]
    reports: list[DiagnosticArray]

    @classmethod
    def setUpClass(cls) -> None:
        cls.states, cls.contacts = record(topics.TRUE_JOINT_STATES, JointState), record(topics.CONTACT, Bool)
        cls.reports = []
        rospy.Subscriber("/diagnostics", DiagnosticArray, cls.reports.append)
        wait_until(lambda: cls.states and cls.contacts)

    def tearDown(self) -> None:
        self.assertFalse(any(contact.data for contact in self.contacts))

    @property
    def joints(self) -> Array:
        return by_joint(self.states[-1], "position")

    @property
    def tool(self) -> Array:
        return self.kinematics.tool_position(self.joints[None])[0]

    @property
    def base_speed(self) -> float:
        return abs(by_joint(self.states[-1], "velocity")[0])

    def now(self) -> float:
        """The simulator's own time: this process may be behind with its clock."""
        return float(rospy.ServiceProxy("sim/time", Trigger)().message)

    def since(self, start: float, field: str, among: list[JointState] | None = None) -> tuple[Array, Array]:
        states = [state for state in among or self.states[:] if state.header.stamp.to_sec() >= start]
        return np.array([s.header.stamp.to_sec() for s in states]), np.array([by_joint(s, field) for s in states])

    def let_pass(self, seconds: float) -> float:
        """Gives the time at which they began."""
        start = self.now()
        wait_until(lambda: self.states[-1].header.stamp.to_sec() >= start + seconds)
        return start

    def assert_rests(self, seconds: float = 0.3) -> None:
        self.assertLess(np.abs(self.since(self.let_pass(seconds), "velocity")[1]).max(), RESTING_SPEED)

    def assert_reported(self, text: str) -> None:
        wait_until(lambda: self.reports and text in self.reports[-1].status[0].message)

    def assert_stops(self, cause: Callable[[], object], speed: float, period: float) -> None:
        """Lets `cause` happen once the base turns at `speed`. It has to be asked to go on turning."""
        wait_until(lambda: self.base_speed >= speed)
        cause()
        deadline = self.now() + period + rospy.get_param("robot_server/delay") + REACTION_S
        self.let_pass(period + 0.5)
        self.assert_rests()
        times, velocities = self.since(deadline, "velocity")
        base = np.abs(velocities[:, 0])
        moving = base[:-1] > RESTING_SPEED
        self.assertTrue((np.diff(base)[moving] < -np.diff(times)[moving]).all(), f"after {deadline:.3f} s: {base[:50]}")
