"""Checks demo.launch's arguments before it starts a node, and tells it the command delay of the throws."""

import sys
from typing import Literal, Self

from pydantic import Field, model_validator

from rl_base.settings import Settings
from ur10_reach_env.catching.evaluation import catch_settings
from ur10_reach_env.envs.policy import load_policy


class Arguments(Settings):
    policy: str
    sim: Literal["gazebo", "mujoco", "ros_control"]
    ball: Literal["thrown", "tracker"]
    seed: int = Field(ge=0)
    episodes: int = Field(ge=0)
    gui: bool = False
    plane_z: float = Field(default=0, ge=-0.1, le=0.1)
    """Policies are trained for the plane z = 0, and a flight ends 0.1 m below it."""
    mounting_height: float | None = Field(default=None, ge=0, le=5)
    max_tool_speed: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _fit_the_arm(self) -> Self:
        if self.sim == "ros_control" and None in (self.mounting_height, self.max_tool_speed):
            raise ValueError(
                "to catch with a real arm, state mounting_height:= (of its base above the floor, in m) and "
                "max_tool_speed:= (in m/s; start at 0.25)"
            )
        if self.gui and self.sim != "gazebo":
            raise ValueError("gui needs sim 'gazebo'")
        return self


def command_delay(words: list[str]) -> float:
    """For words of the form name=value, in which an empty value is not given."""
    given = {name: value for name, _, value in (word.partition("=") for word in words) if value}
    arguments = Arguments.among(given.items())
    if arguments.sim == "ros_control" and "delay" in given:
        raise ValueError("delay is for a simulated arm")
    others = {name: value for name, value in given.items() if name not in Arguments.model_fields}
    return catch_settings(load_policy(arguments.policy), **others).perturbations.delay[0]


def main() -> None:
    try:
        print(command_delay(sys.argv[1:]))
    except (ValueError, OSError) as error:
        sys.exit(f"demo.launch: {error}")
