"""Films the shipped cup policy for the README:

    MUJOCO_GL=osmesa python tools/record_demo.py docs/demo.gif

The arm moves as it does in `ur10-rl catch cup --ball lively`. For slow motion, the ball is simulated again along that
motion, at more instants.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import collada
import mujoco
import numpy as np
import tyro
from PIL import Image, ImageDraw, ImageFont

from ur10_reach_env import load_policy
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.arms.mujoco_balls import MujocoBalls
from ur10_reach_env.catching.evaluation import catch_settings
from ur10_reach_env.catching.figures import replay
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference, interpolate
from ur10_reach_env.robots.shapes import Mesh
from ur10_reach_env.scene.cup import WALL_M
from ur10_reach_env.scene.mujoco import GEOM, describe_scene, quaternion_of_pose
from ur10_reach_env.scene.scene import Scene

SIZE, OVERSAMPLING, FRAME_S, COLOURS = (800, 450), 2, 0.04, 128
INSTANT_S = 0.002
SHOWN_S = (0.3, 1.8)
"""Of each throw."""
SLOWDOWN, SLOW_S = 10, (-0.12, 0.2)
"""About the first contact."""
TRAIL_S = 0.1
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
    <material name="ball" emission="0.55"/>
  </asset>
  <worldbody>
    <light type="directional" pos="1.4 -1.2 4" dir="-0.25 0.3 -1" diffuse="0.55 0.55 0.52"/>
    <light type="directional" dir="-0.6 -1 -0.2" diffuse="0.2 0.22 0.25" castshadow="false"/>
    <geom type="cylinder" size="1.6 0.01" pos="0.2 0 -1.01" rgba="0.8 0.83 0.88 1"/>
    <geom type="cylinder" size="0.085 0.5" pos="0 0 -0.5" rgba="0.36 0.42 0.52 1"/>
    <geom type="cylinder" size="0.25 0.012" pos="0 0 -0.99" rgba="0.36 0.42 0.52 1"/>
  </worldbody>
</mujoco>
"""
GLASS, RIM, BALL = (0.15, 0.5, 0.95, 0.11), (0.1, 0.4, 0.85, 1), (1, 0.42, 0, 1)


class Take(NamedTuple):
    """One throw, every INSTANT_S."""

    joints: Array
    ball: Array
    contact: int
    caption: str


def main(out: Path, /, throws: tuple[int, ...] = (3, 0, 9), seed: int = 0) -> None:
    """Shows these throws in real time, and the last again from near by and slowly."""
    settings = catch_settings(load_policy("cup"), ball="lively")
    takes, studio = [_take(settings, seed, throw) for throw in throws], Studio(settings.scene)
    frames, (first, last) = [], np.divide(SHOWN_S, INSTANT_S).astype(int)
    for take in takes:
        for instant in range(first, last, round(FRAME_S / INSTANT_S)):
            frames.append(studio.shoot(take, instant, (0.65, 0, 0.08), 2.8, "real time"))
    take = takes[-1]
    instants = take.contact + np.arange(*SLOW_S, FRAME_S / SLOWDOWN) / INSTANT_S
    centre = take.ball[take.contact + 10] + (0, 0, 0.05)
    frames += [studio.shoot(take, round(each), centre, 1.8, take.caption) for each in instants]
    studio.renderer.close()
    _save(frames + frames[-1:] * 20, out)


def _take(settings: EnvSettings, seed: int, throw: int) -> Take:
    trace, period = replay(load_policy("cup"), settings, seed, throw), 1 / settings.task.action_cycle_rate
    if not trace["is_success"][-1]:
        raise ValueError(f"throw {throw} is not kept")
    cycle, elapsed = np.divmod(np.arange(0, SHOWN_S[1], INSTANT_S), period)
    start, end = (
        Reference(trace["joint_positions"][at], trace["joint_velocities"][at])
        for at in np.add.outer((0, 1), cycle.astype(int))
    )
    motion = interpolate(start, end, period, elapsed[:, None])
    no = np.zeros(1, dtype=bool)
    first, *states = (ArmState(q[None], v[None], motion, no, no) for q, v in zip(*motion, strict=True))
    before, now, after = trace["ball_position"][:3]
    balls = MujocoBalls(settings.scene, 1, INSTANT_S)
    balls.reset(np.arange(1), first)
    balls.throw(np.array([[before, (4 * now - 3 * before - after) / (2 * period)]]))  # These throws have no drag.
    flown = [balls.step(state) for state in states]
    speed, impact = np.linalg.norm(trace["contact_velocity"][-1]), trace["impact_speed"][-1]
    caption = f"{SLOWDOWN} times slower\nball {speed:.1f} m/s, impact {impact:.1f} m/s"
    contact = int(np.argmax([ball.touched[0] for ball in flown]))
    return Take(motion.position[1:], np.array([ball.position[0] for ball in flown]), contact, caption)


class Studio:
    def __init__(self, scene: Scene) -> None:
        assert scene.ball
        self._radius, self._model = scene.ball.half_size[0], _dressed(scene).compile()
        self._data = mujoco.MjData(self._model)
        self.renderer = mujoco.Renderer(self._model, SIZE[1] * OVERSAMPLING, SIZE[0] * OVERSAMPLING)

    def shoot(self, take: Take, instant: int, centre: Array | tuple, distance: float, caption: str) -> Image.Image:
        self._data.qpos, self._data.mocap_pos = take.joints[instant], take.ball[instant]
        mujoco.mj_forward(self._model, self._data)
        camera = mujoco.MjvCamera()
        camera.lookat, camera.distance, camera.azimuth, camera.elevation = centre, distance, 108, -12
        self.renderer.update_scene(self._data, camera)
        trail = take.ball[max(instant - round(TRAIL_S / INSTANT_S), 0) : min(instant, take.contact) : 5]
        view = self.renderer.scene
        for share, place in zip(np.linspace(0.1, 0.3, len(trail)), trail, strict=True):
            size, view.ngeom = np.full(3, share * self._radius), view.ngeom + 1
            mujoco.mjv_initGeom(view.geoms[view.ngeom - 1], GEOM.mjGEOM_SPHERE, size, place, np.eye(3).ravel(), BALL)
        image = Image.fromarray(self.renderer.render()).reduce(OVERSAMPLING)
        ImageDraw.Draw(image).text(
            (SIZE[0] - 16, SIZE[1] - 12), caption, "#28313d", ImageFont.load_default(18), "rd", align="right"
        )
        return image


def _dressed(scene: Scene) -> mujoco.MjSpec:
    """The UR10 in its own colours, with a cup of glass, in a room."""
    assert scene.cup
    assert scene.ball
    robot, spec = describe_scene(scene), mujoco.MjSpec.from_string(ROOM)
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
    tool, outer, height = links[-1], scene.tool_radius, scene.cup.height
    tool.add_geom(type=GEOM.mjGEOM_CYLINDER, size=(outer, 0, 0), fromto=(0, 0, WALL_M, 0, 0, height), rgba=GLASS)
    tool.add_geom(type=GEOM.mjGEOM_CYLINDER, size=(outer, 0, 0), fromto=(0, 0, 0, 0, 0, WALL_M), rgba=RIM)
    angles, middle = np.linspace(0, 2 * np.pi, 33), outer - WALL_M / 2
    ring = np.column_stack([middle * np.cos(angles), middle * np.sin(angles), np.full(33, height)])
    for ends in np.hstack([ring[:-1], ring[1:]]):
        tool.add_geom(type=GEOM.mjGEOM_CAPSULE, size=(WALL_M / 2, 0, 0), fromto=ends, rgba=RIM)
    spec.memory = robot.memory
    spec.attach(robot, prefix="robot/", frame=spec.worldbody.add_frame())
    spec.worldbody.add_body(mocap=True).add_geom(size=scene.ball.half_size, rgba=BALL, material="ball")
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    return spec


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


def _save(frames: list[Image.Image], out: Path) -> None:
    """With one palette for all frames, what does not move is stored once."""
    samples = frames[:: max(len(frames) // 16, 1)]
    sheet = Image.new("RGB", (SIZE[0], SIZE[1] * len(samples)))
    for row, frame in enumerate(samples):
        sheet.paste(frame, (0, row * SIZE[1]))
    palette = sheet.quantize(COLOURS - 1, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(out, save_all=True, append_images=rest, duration=round(FRAME_S * 1000), loop=0, optimize=True)


if __name__ == "__main__":
    tyro.cli(main)
