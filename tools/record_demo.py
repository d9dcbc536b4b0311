"""Films the shipped cup policy for the README:

    MUJOCO_GL=osmesa python tools/record_demo.py docs/demo.gif

The arm moves as it does in `ur10-rl catch cup --ball lively`. For slow motion, the ball is simulated again along that
motion, at more instants.
"""

from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
import tyro
from PIL import Image
from studio import FRAME_S, Camera, Studio, dressed, save

from ur10_reach_env import load_policy
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.arms.mujoco_balls import MujocoBalls
from ur10_reach_env.catching.evaluation import catch_settings
from ur10_reach_env.catching.figures import replay
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.joints import LINKS, Array
from ur10_reach_env.robots.motion import Reference, interpolate
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.cup import WALL_M
from ur10_reach_env.scene.looks import text
from ur10_reach_env.scene.mujoco import GEOM
from ur10_reach_env.scene.scene import Scene

INSTANT_S = 0.002
SHOWN_S = (0.3, 1.8)
"""Of each throw."""
SLOWDOWN, SLOW_S = 10, (-0.12, 0.2)
"""About the first contact."""
TRAIL_S = 0.1
AZIMUTH, ELEVATION = 108, -12
FURNITURE = """
    <geom type="cylinder" size="1.6 0.01" pos="0.2 0 -1.01" rgba="0.8 0.83 0.88 1"/>
    <geom type="cylinder" size="0.085 0.5" pos="0 0 -0.5" rgba="0.36 0.42 0.52 1"/>
    <geom type="cylinder" size="0.25 0.012" pos="0 0 -0.99" rgba="0.36 0.42 0.52 1"/>
    <body mocap="true"><geom size="{radius}" rgba="{colour}" material="glowing"/></body>
"""
GLASS, RIM, BALL = (0.15, 0.5, 0.95, 0.11), (0.1, 0.4, 0.85, 1), (1, 0.42, 0, 1)


class Take(NamedTuple):
    """One throw, every INSTANT_S."""

    joints: Array
    ball: Array
    radius: float
    contact: int
    caption: str


def main(out: Path, /, throws: tuple[int, ...] = (3, 0, 9), seed: int = 0) -> None:
    """Shows these throws in real time, and the last again from near by and slowly."""
    settings = catch_settings(load_policy("cup"), ball="lively")
    takes = [_take(settings, seed, throw) for throw in throws]
    studio = Studio(_with_cup(settings.scene), FURNITURE.format(radius=takes[0].radius, colour=text(BALL)))
    frames, (first, last) = [], np.divide(SHOWN_S, INSTANT_S).astype(int)
    for take in takes:
        for instant in range(first, last, round(FRAME_S / INSTANT_S)):
            frames.append(_shoot(studio, take, instant, Camera((0.65, 0, 0.08), 2.8, AZIMUTH, ELEVATION), "real time"))
    take = takes[-1]
    instants = take.contact + np.arange(*SLOW_S, FRAME_S / SLOWDOWN) / INSTANT_S
    near = Camera(take.ball[take.contact + 10] + (0, 0, 0.05), 1.8, AZIMUTH, ELEVATION)
    frames += [_shoot(studio, take, round(each), near, take.caption) for each in instants]
    studio.close()
    save(frames + frames[-1:] * 20, out)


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
    assert settings.scene.ball
    path = np.array([ball.position[0] for ball in flown])
    return Take(motion.position[1:], path, settings.scene.ball.half_size[0], contact, caption)


def _shoot(studio: Studio, take: Take, instant: int, camera: Camera, caption: str) -> Image.Image:
    studio.data.mocap_pos = take.ball[instant]
    places = take.ball[max(instant - round(TRAIL_S / INSTANT_S), 0) : min(instant, take.contact) : 5]
    radii = np.linspace(0.1, 0.3, len(places)) * take.radius
    trail = [Body("trail", "sphere", radius, place, colour=BALL) for radius, place in zip(radii, places, strict=True)]
    return studio.shoot(take.joints[instant], trail, camera, caption)


def _with_cup(scene: Scene) -> mujoco.MjSpec:
    """Of glass."""
    assert scene.cup
    robot = dressed(scene)
    tool, outer, height = robot.body(LINKS[-1]), scene.tool_radius, scene.cup.height
    tool.add_geom(type=GEOM.mjGEOM_CYLINDER, size=(outer, 0, 0), fromto=(0, 0, WALL_M, 0, 0, height), rgba=GLASS)
    tool.add_geom(type=GEOM.mjGEOM_CYLINDER, size=(outer, 0, 0), fromto=(0, 0, 0, 0, 0, WALL_M), rgba=RIM)
    angles, middle = np.linspace(0, 2 * np.pi, 33), outer - WALL_M / 2
    ring = np.column_stack([middle * np.cos(angles), middle * np.sin(angles), np.full(33, height)])
    for ends in np.hstack([ring[:-1], ring[1:]]):
        tool.add_geom(type=GEOM.mjGEOM_CAPSULE, size=(WALL_M / 2, 0, 0), fromto=ends, rgba=RIM)
    return robot


if __name__ == "__main__":
    tyro.cli(main)
