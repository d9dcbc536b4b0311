"""One ball's estimated state as a message, and back. No other standard type has room for all of it."""

import numpy as np
import rospy
from geometry_msgs.msg import Quaternion, Transform, Twist, Vector3
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from ball_trajectory.ballistics import BallState
from rl_base.transforms import position_of


def to_message(state: BallState, uncertainty: float, time: float, frame: str) -> MultiDOFJointTrajectory:
    """Of a batch of one, with the uncertainty of its crossing."""
    position, velocity, acceleration, drag, spin = (values[0].tolist() for values in state)
    point = MultiDOFJointTrajectoryPoint(
        transforms=[Transform(Vector3(*position), Quaternion(w=1.0))],
        velocities=[Twist(Vector3(*velocity), Vector3(*spin))],
        accelerations=[Twist(Vector3(*acceleration), Vector3(drag, float(uncertainty), 0.0))],
    )
    return MultiDOFJointTrajectory(Header(stamp=rospy.Time.from_sec(time), frame_id=frame), ["ball"], [point])


def from_message(message: MultiDOFJointTrajectory) -> tuple[BallState, float]:
    """The state at the message's stamp, as a batch of one, and the uncertainty of its crossing."""
    (point,) = message.points
    (pose,), (rates,), (accelerations,) = point.transforms, point.velocities, point.accelerations
    position, velocity, acceleration, spin = (
        position_of(vector)[None] for vector in (pose, rates.linear, accelerations.linear, rates.angular)
    )
    drag, uncertainty = accelerations.angular.x, accelerations.angular.y
    return BallState(position, velocity, acceleration, np.array([drag]), spin), uncertainty
