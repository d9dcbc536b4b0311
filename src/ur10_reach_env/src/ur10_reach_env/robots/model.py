"""The UR models, read from the files in models/."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
import yaml
from numpy.typing import ArrayLike, NDArray

from rl_base.settings import unknown
from ur10_reach_env.robots.joints import JOINT_RANGE, LINKS, Array
from ur10_reach_env.robots.kinematics import Calibration, Kinematics, nominal_calibration
from ur10_reach_env.robots.poses import to_transform
from ur10_reach_env.robots.shapes import Mesh, Rod, Shape

RobotName = Literal["ur3", "ur5", "ur10", "ur3e", "ur5e", "ur7e", "ur10e", "ur12e", "ur15", "ur16e", "ur20", "ur30"]
ROBOTS: tuple[RobotName, ...] = get_args(RobotName)
MODELS = Path(__file__).parent / "models"
MESHES = "cmeel.prefix/share/example-robot-data/robots/ur_description/meshes/ur10"
UR10_REACH_M = 1.3
CALIBRATION_TOLERANCE_M = 0.01
"""A calibration moves a joint by a millimetre or two. The nearest models, the UR3 and UR3e, differ by 19 mm."""
CALIBRATION_TOLERANCE_RAD = 0.05
UNSUPPORTED = {
    "UR18": (0.2186, -0.475, -0.3389, 0.1824, 0.1361, 0.1434),
    "UR8 Long": (0.2186, -0.8989, -0.7149, 0.1824, 0.1361, 0.1434),
}
"""The lengths of the models that have no file yet, to know them by."""
PAYLOAD_DENSITY_KG_M3 = 1000


class Link(NamedTuple):
    name: str
    mass: float
    centre: Array
    """Of mass, in the link's frame."""
    inertia: Array
    """About the centre, along the link's axes, (3, 3)."""
    shapes: tuple[Shape, ...]
    """They enclose the real link. The first is the housing at its joint."""

    @property
    def moments(self) -> dict[str, float]:
        """The inertia under the names that URDF and SDF give it."""
        return dict(zip(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), self.inertia[np.triu_indices(3)], strict=True))

    def joined(self, mass: float, centre: Array, inertia: Array) -> Self:
        """As one rigid body with another, by the parallel axis theorem."""
        total, apart = self.mass + mass, centre - self.centre
        spread = self.mass * mass / total * (apart @ apart * np.eye(3) - np.outer(apart, apart))
        inertia = self.inertia + inertia + spread
        return self._replace(mass=total, centre=self.centre + apart * mass / total, inertia=inertia)


class Capsules(NamedTuple):
    """k capsules that enclose the moving links, coarsely."""

    link: NDArray[np.intp]
    """Indices into `Kinematics.frames`, (k,)."""
    ends: Array
    """In that frame, (k, 2, 3)."""
    radius: Array
    """(k,)."""


@dataclass(frozen=True, eq=False)
class Robot:
    name: RobotName
    kinematics: Kinematics
    calibration: Calibration | None
    lengths: Array
    """The nominal d1, a2, a3, d4, d5 and d6, in m."""
    reach: float
    """As on the data sheet, in m."""
    payload: float
    """The most that the data sheet allows, in kg."""
    speed: Array
    """Each joint's limit, in rad/s."""
    effort: Array
    """Each joint's limit, in Nm."""
    lower: Array
    """The ends of each joint's range, in rad."""
    upper: Array
    base: tuple[Shape, ...]
    """In `base_link`."""
    links: tuple[Link, ...]
    """The six that move."""
    capsules: Capsules

    @property
    def title(self) -> str:
        """As UR writes it: UR10e."""
        return self.name.replace("ur", "UR")

    @property
    def size(self) -> float:
        """Its reach over a UR10's. Regions, margins and observations scale with it."""
        return self.reach / UR10_REACH_M

    @property
    def shapes(self) -> list[tuple[Shape, ...]]:
        """Of the base and the six links: k joints move the k-th."""
        return [self.base, *(link.shapes for link in self.links)]

    def matches(self, kinematics: Kinematics) -> bool:
        """Whether these could be the kinematics of an arm of this model."""
        return _has_lengths(kinematics, self.lengths)


@lru_cache(maxsize=64)
def load_robot(name: RobotName, calibration: Calibration | None = None) -> Robot:
    if name not in ROBOTS:
        refuse_unsupported(name)
        raise unknown("robot", name, ROBOTS)
    if calibration is None:
        return _read(name)
    robot, kinematics = load_robot(name), Kinematics.from_calibration(calibration)
    if not robot.matches(kinematics):
        raise ValueError(f"the robot is a {robot.title}, but the calibration is of {model_in_words(kinematics)}")
    return replace(robot, kinematics=kinematics, calibration=calibration)


@lru_cache(maxsize=64)
def with_payload(robot: Robot, mass: float, centre: tuple[float, ...]) -> Robot:
    """Its last link then includes this mass, at `centre` in `tool0`, with the inertia of a ball as dense as water."""
    radius = np.cbrt(mass / PAYLOAD_DENSITY_KG_M3 / (4 / 3 * np.pi))
    last = robot.links[-1].joined(mass, np.array(centre), 2 / 5 * mass * radius**2 * np.eye(3))
    return replace(robot, links=(*robot.links[:-1], last))


def identify(kinematics: Kinematics) -> list[Robot]:
    """The models that have these kinematics. The UR5e and UR7e share theirs, as do the UR10e and UR12e."""
    return [robot for name in ROBOTS if (robot := load_robot(name)).matches(kinematics)]


def model_in_words(kinematics: Kinematics) -> str:
    """What has these kinematics, to end a sentence that says "is of"."""
    if robots := identify(kinematics):
        return f"a {' or '.join(robot.title for robot in robots)}"
    for title, lengths in UNSUPPORTED.items():
        if _has_lengths(kinematics, lengths):
            return f"a {title}, which is not supported yet"
    return "no UR model: its joints are over 1 cm or 0.05 rad from where any has them"


def refuse_unsupported(name: object) -> None:
    """Raises a ValueError if this names a UR model that has no file yet, however it is spelt."""
    for title in UNSUPPORTED:
        if re.sub(r"[\W_]", "", str(name)).lower() == title.replace(" ", "").lower():
            raise ValueError(f"the {title} is not supported yet; the models are {', '.join(ROBOTS)}")


def _has_lengths(kinematics: Kinematics, lengths: ArrayLike) -> bool:
    off = np.abs(kinematics.origins - Kinematics.from_calibration(nominal_calibration(lengths)).origins)[:, :3]
    return bool(off[..., 3].max() <= CALIBRATION_TOLERANCE_M and off[..., :3].max() <= CALIBRATION_TOLERANCE_RAD)


def _read(name: RobotName) -> Robot:
    model = yaml.load((MODELS / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
    if "like" in model:
        return replace(load_robot(model["like"]), name=name, payload=model["payload"])
    base, *links = model["links"].values()
    coarse = [(index, rod["capsule"], rod["radius"]) for index, link in enumerate(links) for rod in link["coarse"]]
    return Robot(
        name=name,
        kinematics=Kinematics.from_calibration(nominal_calibration(model["lengths"])),
        calibration=None,
        lengths=np.array(model["lengths"]),
        reach=model["reach"],
        payload=model["payload"],
        speed=np.radians(model["speed"]),
        effort=np.array(model["effort"], dtype=float),
        lower=-JOINT_RANGE,
        upper=JOINT_RANGE,
        base=tuple(map(_shape, base["shapes"])),
        links=tuple(map(_link, LINKS, links)),
        capsules=Capsules(*map(np.array, zip(*coarse, strict=True))),
    )


def _link(name: str, entry: dict[str, Any]) -> Link:
    xx, xy, xz, yy, yz, zz = entry["inertia"]
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return Link(name, entry["mass"], np.array(entry["centre"], float), inertia, tuple(map(_shape, entry["shapes"])))


def _shape(entry: dict[str, Any]) -> Shape:
    if name := entry.get("mesh"):
        folder = Path(str(distribution("example-robot-data").locate_file(MESHES)))
        pose = to_transform([entry["position"], np.radians(entry["degrees"])])
        return Mesh(folder / f"collision/{name}.stl", folder / f"visual/{name}.dae", pose, tuple(entry.get("cuts", ())))
    if "capsule" in entry:
        return Rod("capsule", np.array(entry["capsule"], dtype=float), entry["radius"])
    return Rod("cylinder", np.array(entry["cylinder"], dtype=float), entry["radius"])
