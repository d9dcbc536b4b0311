"""What the tools that film share: the UR10 in its own colours, a lit room, and a small GIF."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import collada
import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.shapes import Mesh
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.mujoco import BODY_TYPES, GEOM, describe_scene, quaternion_of_pose
from ur10_reach_env.scene.scene import Scene

SIZE, OVERSAMPLING, FRAME_S = (800, 450), 2, 0.04
ROOM = """
<mujoco>
  <visual>
    <global offwidth="1600" offheight="900" fovy="32"/>
    <headlight ambient="0.42 0.42 0.42" diffuse="0.3 0.3 0.3" specular="0.05 0.05 0.05"/>
    <quality shadowsize="4096" offsamples="0" numslices="64"/>
    <map shadowclip="1.5"/>
  </visual>
  <statistic extent="2" center="0.4 0 0"/>
  <asset>
    <texture type="skybox" builtin="flat" rgb1="0.94 0.95 0.97" rgb2="0.94 0.95 0.97" width="8" height="8"/>
    <material name="glowing" emission="0.55"/>
  </asset>
  <worldbody>
    <light type="directional" pos="1.4 -1.2 4" dir="-0.25 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <light type="directional" dir="-0.6 -1 -0.2" diffuse="0.2 0.22 0.25" castshadow="false"/>
    {furniture}
  </worldbody>
</mujoco>
"""


class Camera(NamedTuple):
    centre: Sequence[float] | Array
    distance: float
    azimuth: float
    """This and the next are in degrees."""
    elevation: float


class Studio:
    def __init__(self, robot: mujoco.MjSpec, furniture: str) -> None:
        """`furniture` is MJCF for the world's body."""
        spec = mujoco.MjSpec.from_string(ROOM.format(furniture=furniture))
        spec.memory = robot.memory
        spec.attach(robot, prefix="robot/", frame=spec.worldbody.add_frame())
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self._model = spec.compile()
        self.data = mujoco.MjData(self._model)
        self._renderer = mujoco.Renderer(self._model, SIZE[1] * OVERSAMPLING, SIZE[0] * OVERSAMPLING)

    def shoot(self, joints: Array, solids: Sequence[Body], camera: Camera, caption: str) -> Image.Image:
        self.data.qpos = joints
        mujoco.mj_forward(self._model, self.data)
        free = mujoco.MjvCamera()
        free.lookat, free.distance, free.azimuth, free.elevation = camera
        self._renderer.update_scene(self.data, free)
        for body in solids:
            self._add(body)
        image = Image.fromarray(self._renderer.render()).reduce(OVERSAMPLING)
        ImageDraw.Draw(image).text(
            (SIZE[0] - 16, SIZE[1] - 12), caption, "#28313d", ImageFont.load_default(18), "rd", align="right"
        )
        return image

    def close(self) -> None:
        self._renderer.close()

    def _add(self, body: Body) -> None:
        view = self._renderer.scene
        geom, view.ngeom = view.geoms[view.ngeom], view.ngeom + 1
        size = body.half_size[[0, 2, 2]] if body.shape == "cylinder" else body.half_size
        mujoco.mjv_initGeom(geom, BODY_TYPES[body.shape], size, body.position, body.pose[:3, :3].ravel(), body.colour)
        geom.category = mujoco.mjtCatBit.mjCAT_DYNAMIC  # A decoration would cast no shadow.


def dressed(scene: Scene) -> mujoco.MjSpec:
    """The arm with its visual meshes, and without its tool."""
    robot = describe_scene(scene)
    for geom in robot.geoms:
        geom.group, geom.contype, geom.conaffinity = 3, 0, 0  # Hidden.
    robot.site("tip").group = 5
    links = [robot.body(name) for name in ("base_link", *(link.name for link in scene.robot.links))]
    for link, (shape,) in zip(links, scene.robot.shapes, strict=True):
        assert isinstance(shape, Mesh)
        for corners, normals, colour in _painted_parts(shape.visual):
            mesh = robot.add_mesh(
                name=f"look {len(robot.meshes)}", uservert=corners.ravel(), usernormal=normals.ravel()
            )
            mesh.userface, mesh.inertia = np.arange(len(corners)), mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            place = {"pos": shape.pose[:3, 3], "quat": quaternion_of_pose(shape.pose)}
            link.add_geom(type=GEOM.mjGEOM_MESH, meshname=mesh.name, rgba=colour, contype=0, conaffinity=0, **place)
    return robot


def _painted_parts(file: Path) -> Iterator[tuple[Array, Array, tuple]]:
    """The corners of each part's triangles, their normals, and its colour."""
    for geometry in collada.Collada(str(file)).scene.objects("geometry"):
        for part in geometry.primitives():
            if isinstance(part, collada.lineset.BoundLineSet):
                continue
            yield (
                part.vertex[part.vertex_index.ravel()],
                part.normal[part.normal_index.ravel()],
                part.material.effect.diffuse,
            )


def save(frames: list[Image.Image], out: Path, colours: int = 128) -> None:
    """With one palette for all frames, what does not move is stored once."""
    samples = frames[:: max(len(frames) // 16, 1)]
    sheet = Image.new("RGB", (SIZE[0], SIZE[1] * len(samples)))
    for row, frame in enumerate(samples):
        sheet.paste(frame, (0, row * SIZE[1]))
    palette = sheet.quantize(colours - 1, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(out, save_all=True, append_images=rest, duration=round(FRAME_S * 1000), loop=0, optimize=True)
