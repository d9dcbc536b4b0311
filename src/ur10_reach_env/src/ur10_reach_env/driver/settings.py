"""What can be set about the simulated driver, beside its cell."""

from typing import Annotated, Literal

from pydantic import Field

from rl_base.settings import Range, Settings, between
from ur10_reach_env.robots.model import Robot

CB3 = ("ur3", "ur5", "ur10")


class DriverSettings(Settings):
    sim: Literal["mujoco", "gazebo"] = "gazebo"
    gui: bool = False
    real_time_factor: float = Field(1, ge=0.01, le=100)
    delay: Annotated[Range, between(0, 1)] = (0.0,)
    """From the controller to the joints, in s. Of a training's two bounds, the higher counts."""
    speed_scaling: float = Field(1, ge=0, le=1)
    control_rate: Literal[125, 500] | None = None
    """In Hz. By default the robot's."""
    joint_prefix: str = ""

    def control_period(self, robot: Robot) -> float:
        return 1 / (self.control_rate or (125 if robot.name in CB3 else 500))
