from typing import Any, Literal

from pydantic import Field

from rl_base.settings import Settings
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.tasks.base import Task


class DriverSettings(Settings):
    sim: Literal["mujoco", "gazebo"] = "gazebo"
    gui: bool = False
    policy: str = "reach"
    """The arm stands and starts as this policy was trained."""
    base_height: float | None = None
    start_pose: tuple[float, ...] | None = None
    real_time_factor: float = Field(1, ge=0.01, le=100)
    delay: float = Field(0, ge=0, le=1)
    """From the controller to the joints, in s."""
    speed_scaling: float = Field(1, ge=0, le=1)
    joint_prefix: str = ""

    def task(self) -> Task:
        own: dict[str, Any] = self.model_dump(include={"base_height", "start_pose"}, exclude_none=True)
        return EnvSettings.parse(load_policy(self.policy).env_settings(**own)).make_task()
