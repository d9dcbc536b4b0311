"""From settings to an arm. Each kind is imported only when it is asked for, so none needs another's dependencies."""

from ur10_reach_env.arms.base import Arm
from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.scene.scene import Scene


def make_arm(settings: ArmSettings, scene: Scene, count: int, period: float, task: Task | None = None) -> Arm:
    """With the `task`, a guarded arm refuses targets that its policy was not trained for."""
    match settings.sim:
        case "mujoco" if scene.touches:
            from ur10_reach_env.arms.mujoco_touch import MujocoTouchArm

            return MujocoTouchArm(scene, count, period)
        case "mujoco":
            from ur10_reach_env.arms.mujoco import MujocoArm

            return MujocoArm(scene, count, period)
        case "gazebo":
            from ur10_reach_env.arms.gazebo import GazeboArm

            return GazeboArm(scene, count, period, settings.gui)
        case "remote":
            from ur10_reach_env.arms.remote import RemoteArm

            return RemoteArm(settings.addresses, scene, count, period)
        case "ros_control":
            from ur10_reach_env.ros.control_arm import RosControlArm

            return RosControlArm(settings, scene, count, period, task)
