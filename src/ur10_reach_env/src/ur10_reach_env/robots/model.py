"""The UR models, read from the files in models/."""

from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import yaml
from numpy.typing import NDArray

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
        off = np.abs(kinematics.origins - load_robot(self.name).kinematics.origins)[:, :3]
        return bool(off[..., 3].max() <= CALIBRATION_TOLERANCE_M and off[..., :3].max() <= CALIBRATION_TOLERANCE_RAD)


@lru_cache(maxsize=64)
def load_robot(name: RobotName, calibration: Calibration | None = None) -> Robot:
    if name not in ROBOTS:
        raise unknown("robot", name, ROBOTS)
    if calibration is None:
        return _read(name)
    robot, kinematics = load_robot(name), Kinematics.from_calibration(calibration)
    if not robot.matches(kinematics):
        others = " or ".join(other.title for other in identify(kinematics))
        raise ValueError(f"the calibration is of {f'a {others}' if others else 'no UR model'}, not of a {robot.title}")
    return replace(robot, kinematics=kinematics, calibration=calibration)


def identify(kinematics: Kinematics) -> list[Robot]:
    """The models that have these kinematics. The UR5e and UR7e share theirs, as do the UR10e and UR12e."""
    return [robot for name in ROBOTS if (robot := load_robot(name)).matches(kinematics)]


def _read(name: RobotName) -> Robot:
    model = yaml.load((MODELS / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
    if "like" in model:
        return replace(load_robot(model["like"]), name=name)
    base, *links = model["links"].values()
    coarse = [(index, rod["capsule"], rod["radius"]) for index, link in enumerate(links) for rod in link["coarse"]]
    return Robot(
        name=name,
        kinematics=Kinematics.from_calibration(nominal_calibration(model["lengths"])),
        calibration=None,
        lengths=np.array(model["lengths"]),
        reach=model["reach"],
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
