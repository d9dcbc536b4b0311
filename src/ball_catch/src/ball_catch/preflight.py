"""Checks demo.launch's arguments before it starts a node, and tells it the throws' command delay or the area."""

import sys
from contextlib import suppress
from dataclasses import astuple
from typing import Any, Literal, NamedTuple

from pydantic import Field

from rl_base.ros.node import without_unset
from rl_base.settings import Settings
from ur10_reach_env.catching.evaluation import catch_settings
from ur10_reach_env.mdp.balls.cup import RESTITUTION
from ur10_reach_env.mdp.balls.settings import catching_area
from ur10_reach_env.ros.deployment import SIMULATOR, deploy
from ur10_reach_env.ros.master import robot_description

OF_THE_AGENT = ("policy", "config", "robot", "task", "mounting_height", "max_tool_speed", "joint_prefix")
PLANE_TOLERANCE_M = 0.1
"""A policy is trained for one plane, and a flight ends this far below it."""


class Arguments(Settings):
    sim: Literal["gazebo", "mujoco", "ros_control"]
    ball: Literal["thrown", "tracker", "soft", "lively"]
    seed: int = Field(ge=0)
    episodes: int = Field(ge=0)
    gui: bool = False
    plane_z: float | None = None


class Findings(NamedTuple):
    delay: float
    area: list[float]


def check(words: list[str]) -> Findings:
    """For words of the form name=value."""
    given: dict[str, Any] = without_unset({name: value for name, _, value in (word.partition("=") for word in words)})
    arguments, agent = Arguments.among(given.items()), {name: given.pop(name) for name in OF_THE_AGENT if name in given}
    real = arguments.sim == "ros_control"
    if arguments.gui and arguments.sim != "gazebo":
        raise ValueError("gui needs sim 'gazebo'")
    if real and "delay" in given:
        raise ValueError("delay is for a simulated arm")
    urdf = None
    with suppress(ConnectionRefusedError):  # No master runs yet.
        urdf = robot_description() if real else None
    policy, env = deploy(agent if real else agent | {"simulator": SIMULATOR}, urdf=urdf)
    assert policy
    if real and None in (env.cell.height, env.arm.max_tool_speed):
        raise ValueError(
            "to catch with a real arm, state mounting_height:= (of its base above the floor, in m) and "
            "max_tool_speed:= (in m/s; start at 0.25)"
        )
    if real and env.scene.ball and arguments.ball != "tracker":
        raise ValueError("a real cup cannot keep a simulated ball: give ball:=tracker")
    kind = {"ball": arguments.ball} if arguments.ball in RESTITUTION else {}
    throws = catch_settings(
        policy, **kind, **{name: given[name] for name in given.keys() - Arguments.model_fields.keys()}
    )
    area = catching_area(env.scene, dict(env.task).get("plane_z"))
    if arguments.plane_z is not None and abs(arguments.plane_z - area.plane_z) > PLANE_TOLERANCE_M:
        raise ValueError(f"plane_z must be within {PLANE_TOLERANCE_M} m of the policy's, which is {area.plane_z:g}")
    return Findings(throws.perturbations.delay[0], [float(number) for number in astuple(area)])


def main() -> None:
    """Prints the finding that the first word names."""
    try:
        print(getattr(check(sys.argv[2:]), sys.argv[1]))
    except (ValueError, OSError) as error:
        sys.exit(f"demo.launch: {error}")
