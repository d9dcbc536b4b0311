"""From settings to an arm. Each kind is imported only when it is asked for, so none needs another's dependencies."""

from ur10_reach_env.arms.base import Arm
from ur10_reach_env.envs.settings import ArmSettings


def make_arm(settings: ArmSettings, count: int, period: float, base_height: float) -> Arm:
    match settings.sim:
        case "mujoco":
            from ur10_reach_env.arms.mujoco import MujocoArm

            return MujocoArm(count, period, base_height)
        case "gazebo":
            from ur10_reach_env.arms.gazebo import GazeboArm

            return GazeboArm(count, period, base_height, settings.gui)
        case "remote":
            from ur10_reach_env.arms.remote import RemoteArm

            return RemoteArm(settings.addresses, count, period, base_height)
        case "ros_control":
            from ur10_reach_env.ros.control_arm import RosControlArm

            return RosControlArm(settings, count, period, base_height)
