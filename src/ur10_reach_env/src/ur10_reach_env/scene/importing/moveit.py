"""A MoveIt planning scene: its message as YAML, or the text that RViz exports. Solids keep the frames that it names."""

from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from scipy.spatial.transform import Rotation

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import along, shift
from ur10_reach_env.scene.importing.meshes import locate, mesh, read_triangles
from ur10_reach_env.scene.importing.solids import Found, Solid, primitive

SHAPES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone"}
"""As shape_msgs/SolidPrimitive numbers them."""
PLANE_M = 10.0
"""The edge of the sheet that stands for an endless plane."""
REMOVE = ("1", "remove")


def _listed(*keys: str) -> BeforeValidator:
    """ROS names the numbers of a point, and other programs list them."""
    return BeforeValidator(lambda value: [value.get(key, 0) for key in keys] if isinstance(value, dict) else value)


def _under(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: value.get(key) if isinstance(value, dict) else value)


class _Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, extra="forbid")


Point = Annotated[tuple[float, float, float], _listed(*"xyz")]


class _Pose(_Message):
    position: Point = (0, 0, 0)
    orientation: Annotated[tuple[float, float, float, float], _listed(*"xyzw")] = (0, 0, 0, 1)

    @property
    def transform(self) -> Array:
        return _transform(self.position, self.orientation)


class _Primitive(_Message):
    type: str
    dimensions: list[float]
    polygon: Any = None


class _Mesh(_Message):
    resource: str = ""
    dimensions: Point = (1, 1, 1)
    """The scale of a resource."""
    vertices: list[Point] = []
    triangles: list[Annotated[tuple[int, int, int], _under("vertex_indices")]] = []


class _Object(_Message, extra="ignore"):
    id: str
    header: dict[str, Any] = {}
    operation: str = "add"
    pose: _Pose = _Pose()
    primitives: list[_Primitive] = []
    primitive_poses: list[_Pose] = []
    meshes: list[_Mesh] = []
    mesh_poses: list[_Pose] = []
    planes: list[Annotated[tuple[float, float, float, float], _under("coef")]] = []
    plane_poses: list[_Pose] = []


class _Attached(_Message, extra="ignore"):
    link_name: str
    object: _Object


class _State(_Message, extra="ignore"):
    attached_collision_objects: list[_Attached] = []


class _World(_Message):
    collision_objects: list[_Object] = []
    octomap: dict[str, Any] = {}


class _Scene(_Message, extra="ignore"):
    world: _World = _World()
    robot_state: _State = _State()


def read_message(values: dict[str, Any], folder: Path) -> tuple[Found, set[str]]:
    """Also gives the names of the objects that the robot holds."""
    try:
        scene = _Scene.model_validate(values)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise ValueError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}") from None
    found, attached = Found(), scene.robot_state.attached_collision_objects
    for each in attached:
        if each.object.header.get("frame_id") not in (None, "", each.link_name):
            raise ValueError(f"'{each.object.id}' is attached to {each.link_name}, so it must be given in that frame")
    objects = [(each, "") for each in scene.world.collision_objects] + [(a.object, a.link_name) for a in attached]
    for thing, link in objects:
        solids = list(_solids(thing, str(thing.header.get("frame_id") or link).lstrip("/"), folder))
        if thing.operation.lower() in REMOVE or not solids:
            found.notes.append(f"Left out '{thing.id}': it has no shape, or the scene removes it.")
        else:
            found.solids += solids
    if isinstance(octomap := scene.world.octomap.get("octomap"), dict) and octomap.get("data"):
        found.notes.append("Left out the octomap.")
    return found, {each.object.id for each in attached}


def read_text(text: str) -> Found:
    """A `.scene` file. In the newer layout each object has a pose of its own, and subframes."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)][1:]
    lines = [(number, line) for number, line in lines if line]
    if not lines or lines[-1][1] != ".":
        raise ValueError("it is cut short: a .scene file ends with a line that holds a full stop")
    found, rest = Found(), chain(lines, repeat(lines[-1]))

    def take(count: int) -> Array:
        number, line = next(rest)
        try:
            return np.asarray_chkfinite(line.split(), dtype=float).reshape(count)
        except ValueError:
            raise ValueError(f"line {number} needs {count} number{'s' * (count > 1)}, not '{line:.60}'") from None

    posed = len(lines) > 1 and len(lines[1][1].split()) > 1
    for number, line in rest:
        if line == ".":
            break
        if not line.startswith("*"):
            raise ValueError(f"line {number} must start an object with *, not with '{line:.60}'")
        name, pose = line[1:].strip(), _transform(take(3), take(4)) if posed else np.eye(4)
        for _ in range(int(take(1)[0])):
            number, kind = next(rest)
            if kind == "mesh":
                vertices, triangles = ([take(3) for _ in range(int(count))] for count in take(2).tolist())
                solid: Solid = mesh(name, _indexed(name, vertices, triangles), np.eye(4), "", "export it so")
            elif kind == "plane":
                solid = _plane(name, take(4), "")
            elif kind in SHAPES.values():
                size = take({"box": 3, "sphere": 1}.get(kind, 2))
                solid = primitive(name, kind.replace("cone", "cylinder"), size, np.eye(4), "")
            else:
                raise ValueError(f"line {number} must name a shape, not '{kind:.60}'")
            found.solids.append(solid._replace(pose=pose @ _transform(take(3), take(4)) @ solid.pose))
            take(4)  # Its colour.
        for _ in range(int(take(1)[0]) if posed else 0):
            next(rest), take(3), take(4)  # A subframe.
    return found


def _solids(thing: _Object, frame: str, folder: Path) -> Iterator[Solid]:
    for kind, solids, poses in (
        ("primitive", [_primitive(thing.id, each, frame) for each in thing.primitives], thing.primitive_poses),
        ("mesh", [_mesh(thing.id, each, frame, folder) for each in thing.meshes], thing.mesh_poses),
        ("plane", [_plane(thing.id, np.array(each), frame) for each in thing.planes], thing.plane_poses),
    ):
        if not poses and "pose" in thing.model_fields_set:
            poses = [_Pose()] * len(solids)
        if len(poses) != len(solids):
            raise ValueError(f"'{thing.id}' has {len(poses)} {kind}_poses for {len(solids)} of that kind")
        for solid, pose in zip(solids, poses, strict=True):
            yield solid._replace(pose=thing.pose.transform @ pose.transform @ solid.pose)


def _primitive(name: str, message: _Primitive, frame: str) -> Solid:
    """A cone becomes the cylinder round it. Both have their height first."""
    kind = SHAPES.get(message.type, message.type.lower()).replace("cone", "cylinder")
    if kind not in SHAPES.values():
        raise ValueError(f"'{name}' is of the type {message.type:.30}, not one of {', '.join(SHAPES.values())}")
    return primitive(name, kind, message.dimensions[:: -1 if kind == "cylinder" else 1], np.eye(4), frame)


def _mesh(name: str, message: _Mesh, frame: str, folder: Path) -> Solid:
    if message.resource:
        triangles = read_triangles(locate(message.resource, folder)) * message.dimensions
    else:
        triangles = _indexed(name, message.vertices, message.triangles)
    return mesh(name, triangles, np.eye(4), frame, "scale it")


def _indexed(name: str, vertices: list[Any], triangles: list[Any]) -> Array:
    if not all(0 <= index < len(vertices) for triangle in triangles for index in triangle):
        raise ValueError(f"a triangle of '{name}' has a vertex that the mesh lacks")
    return np.array(vertices, dtype=float)[np.array(triangles, dtype=int)]


def _plane(name: str, coefficients: Array, frame: str) -> Solid:
    """Where ax + by + cz + d = 0."""
    if not (length := np.linalg.norm(coefficients[:3])):
        raise ValueError(f"the plane '{name}' has no normal")
    normal, distance = coefficients[:3] / length, -coefficients[3] / length
    return primitive(name, "box", (PLANE_M, PLANE_M, 0), along(np.outer([distance - 1, distance + 1], normal)), frame)


def _transform(position: Any, quaternion: Any) -> Array:
    """MoveIt takes a quaternion that was never set for no turn."""
    pose = shift(position)
    if any(quaternion):
        pose[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    return pose
