"""A robot server's settings, under the names of robo-gym's launch arguments."""

import re
from typing import Any, Literal, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from rl_base.settings import Settings, unknown
from ur10_reach_env.envs.settings import ArmSettings, EnvSettings
from ur10_reach_env.robots.model import ROBOTS, refuse_unsupported
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Body, Scene

LOOPBACK = "127.0.0.1"
SOLID_OBJECT_WORLD = "tabletop_sphere50.world"
TABLE = Body.between("table", (-0.5, -0.5, -0.101, 0.5, 0.5, -0.001))
WORLDS = {
    "empty.world": (),
    "tabletop_sphere50_no_collision.world": (TABLE,),
    SOLID_OBJECT_WORLD: (Body.between("table", (-0.55, -0.3, -0.101, 0.45, 0.7, -0.001)),),
}
Mode = Literal["only_robot", "1object", "1moving2points"]
UNSERVED = {
    r"ee_frame=tool1|world_name=isaac.*": "robo-gym's IsaacReach needs a frame and a table that this server lacks",
    r"(rs|target)_mode=2objects2points|n_objects=[2-9].*|object_1_.*": "this server has one object at most",
    r"object_trajectory_file_name=.*": "the object follows no recorded paths, as AvoidanceRaad2022TestUR's would",
    r"(rs|target)_mode=.*voxel|use_voxel_occupancy=.*|camera1_.*": "this server has no camera",
}
"""What robo-gym's own server does beyond ours, by patterns of `name=value`."""


def refuse_unserved(name: str, value: object) -> None:
    for pattern, cause in UNSERVED.items():
        if re.fullmatch(pattern, given := f"{name}={value}"):
            raise ValueError(f"{given:.80} is not served: {cause}")


def scene_of(env: EnvSettings) -> dict[str, Any]:
    """The settings of a server that fits the task and its cell, as JSON values."""
    return env.cell.model_dump(mode="json", exclude_defaults=True) | {
        **({"bodies": bodies} if (bodies := env.scene.bodies_as_json()) else {}),
        "action_cycle_rate": env.task.action_cycle_rate,
        "max_velocity_scale_factor": env.task.speed_scale,
        "max_acceleration": env.task.max_acceleration,
        "z": env.scene.mounting_height,
    }


class RoboGymSettings(Settings):
    """What a client of the manager may choose."""

    ur_model: Literal["ur3", "ur3e", "ur5", "ur5e", "ur10", "ur10e", "ur16e"] | None = None
    """robo-gym's name for robot."""
    world_name: str = "empty.world"
    """empty.world; with a table, tabletop_sphere50_no_collision.world; with a solid object, tabletop_sphere50.world."""
    action_cycle_rate: float = Field(ge=1, le=500)
    """Actions a second."""
    max_velocity_scale_factor: float = Field(gt=0, le=1)
    """Share of the joints' full speed, for robo-gym's actions and for any client of a real arm."""
    reference_frame: Literal["base_link", "base"] = "base_link"
    """The frame of robo-gym's poses."""
    rs_mode: Mode = "only_robot"
    """Whether robo-gym's state has an object, and the forearm's pose too."""
    target_mode: Mode | None = None
    """robo-gym's older name for rs_mode, which wins."""
    action_mode: Literal["abs_pos"] = "abs_pos"
    """An action is six absolute angles."""
    ee_frame: Literal["tool0"] = "tool0"
    """The frame whose pose robo-gym's state holds."""
    x: float = 0
    """Of the base, in m. The ground is the same everywhere."""
    y: float = 0
    """Of the base, in m."""
    z: float = Field(ge=0, le=5)
    """robo-gym's name for mounting_height, in m."""
    roll: float = 0
    """Of the base. Only 0: a tilted arm is given by base_pose."""
    pitch: float = 0
    """Of the base. Only 0."""
    yaw: float = 0
    """Of the base, in rad. The ground is the same all round."""
    gazebo_gui: bool = True
    """Whether gui opens gzclient."""
    rviz_gui: bool = False
    """As a ROS node: publish the joints and the target for RViz."""
    objects_controller: bool = False
    """The object is always where the last reset's path has it. With a real arm, 1moving2points needs this said."""
    n_objects: float = Field(0, ge=0, le=1)
    """Accepted for robo-gym's sake: rs_mode decides."""
    object_0_model_name: str = "sphere50_no_collision"
    """Accepted for robo-gym's sake: world_name decides."""
    object_0_frame: str = "target"
    """Accepted for robo-gym's sake."""

    @model_validator(mode="before")
    @classmethod
    def _older_name(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"rs_mode": values["target_mode"]} | values if values.get("target_mode") else values

    @model_validator(mode="before")
    @classmethod
    def _served(cls, values: dict[str, Any]) -> dict[str, Any]:
        for name, value in values.items():
            refuse_unserved(name, value)
        return values

    @field_validator("roll", "pitch")
    @classmethod
    def _upright(cls, angle: float) -> float:
        if angle:
            raise ValueError(f"must be 0, not {angle:g}: give an arm that is not upright by base_pose")
        return angle

    @field_validator("world_name")
    @classmethod
    def _known_world(cls, name: str) -> str:
        if name not in WORLDS:
            raise unknown("world", name, WORLDS)
        return name

    @model_validator(mode="after")
    def _on_the_table(self) -> Self:
        if self.table and (self.x or self.y or self.yaw):
            raise ValueError("the base has its place on the table: leave x, y and yaw at 0")
        return self

    @property
    def table(self) -> bool:
        return bool(WORLDS[self.world_name])


class ServerSettings(RoboGymSettings, ArmSettings, Cell):
    task: str = "reach"
    """Gives the rate, the speed and z where they are not set, and the pose in which a simulated arm waits."""
    real_robot: bool = False
    """Drive a real arm: the same as sim ros_control."""
    max_acceleration: float = Field(gt=0, le=100)
    """Of each joint, in rad/s²."""
    host: str = Field(LOOPBACK, min_length=1)
    """The address to listen on. Whoever can reach it can move the arm."""
    server_port: int = Field(50051, ge=0, le=65535)
    """0 takes a free one."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("sim") == "remote":
            raise ValueError("a robot server needs an arm of its own: choose sim mujoco, gazebo or ros_control")
        is_set = TypeAdapter(bool).validate_python
        defaults = scene_of(EnvSettings.parse({"task": str(values.get("task", "reach"))}))
        height = Cell.parse({key: values.get(key) for key in ("mounting_height", "base_pose")}).height
        if height is not None:
            defaults["z"] = height
        refuse_unsupported(values.get("ur_model"))
        if values.get("ur_model") in ROBOTS:
            defaults["robot"] = values["ur_model"]
        values = defaults | values
        if is_set(values.get("real_robot", False)):
            return values | {"sim": "ros_control", "gui": False}
        return values if is_set(values.get("gazebo_gui", True)) else values | {"gui": False}

    @model_validator(mode="after")
    def _world_is_simulated(self) -> Self:
        if self.sim == "ros_control" and self.table:
            raise ValueError("a real arm has no world_name: give its guard the table's height with mounting_height")
        if self.sim == "ros_control" and self.rs_mode == "1moving2points" and not self.objects_controller:
            raise ValueError("no real object is tracked: for an imagined one beside a real arm, set objects_controller")
        return self

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if self.ur_model not in (None, self.robot):
            raise ValueError(f"ur_model is {self.ur_model}, but the cell's robot is {self.robot}")
        if not self.real and self.height not in (None, self.z):
            raise ValueError(f"z is {self.z:g}, but the cell's mounting_height is {self.height:g}")
        return self

    @property
    def scene(self) -> Scene:
        """A real arm's height is never taken from a task: its guard must be told, with `mounting_height`."""
        cell = Cell.among(self)
        return Scene.of(cell if self.real else cell.replace(mounting_height=self.z), WORLDS[self.world_name])
