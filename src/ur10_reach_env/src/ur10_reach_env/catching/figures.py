"""The parts that the reports on `catch` and on `cup` share."""

import math
from contextlib import closing

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Wedge

from ball_trajectory.area import CatchingArea
from rl_training.evaluation import Table
from rl_training.report import Picture, panels
from ur10_reach_env.envs.environments import UR10Env
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.scene.painter import Painter

TOOL, BALL, TARGET, FAILURE, GREY = "#1f6fb2", "#e98a15", "#3a9e6e", "#d1382f", "#6b7580"
MAPPED_THROWS = 5000
FRAME_RATE = 30


def replay(policy: Policy, settings: EnvSettings, seed: int, throw: int) -> Table:
    """The `info` of each of a throw's cycles."""
    with closing(UR10Env(**settings.flat())) as env:
        observation, info = env.reset(seed=seed, options={"throw": throw})
        infos, ended = [info], False
        while not ended:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            infos.append(info)
            ended = terminated or truncated
    if info["dropped"]:
        raise ConnectionError("the simulator failed during the report's throw")
    return {name: np.array([each[name] for each in infos]) for name in info}


def from_above(points: Array) -> tuple[Array, Array]:
    """As the arm's operator sees them, standing behind it."""
    return points[..., 1], points[..., 0]


def draw_area(panel: Axes, area: CatchingArea) -> None:
    inner, outer = area.inner_radius, area.outer_radius
    panel.add_patch(Wedge((0, 0), outer, 0, 180, width=outer - inner, fill=False, color=GREY))
    panel.plot(0, 0, "s", color=GREY)
    panel.set(xlabel="y (m)", ylabel="x (m)", aspect="equal")
    panel.invert_xaxis()


def landings(table: Table, area: CatchingArea) -> Picture:
    figure, (panel,) = panels(1, height=4.6)
    caught = np.flatnonzero(table["is_success"])[:MAPPED_THROWS]
    colours = table["closest_approach"][caught] * 1000
    dots = panel.scatter(*from_above(table["intercept"][caught]), c=colours, s=10, cmap="viridis_r", vmin=0)
    panel.plot(*from_above(table["intercept"][~table["is_success"]][:MAPPED_THROWS]), "x", color=FAILURE)
    figure.colorbar(dots, label="closest approach (mm)")
    draw_area(panel, area)
    return Picture.of_figure("Where the balls came down. A cross is one that was not caught.", figure)


def animation(trace: Table, settings: EnvSettings) -> Picture:
    painter = Painter(settings.scene, wide=settings.kind.wide)
    stride = math.ceil(settings.task.action_cycle_rate / FRAME_RATE)
    scenes = zip(trace["joint_positions"], trace["target"], trace["ball_position"], strict=True)
    frames = [
        painter.paint(joints, None if settings.scene.ball else target, {"ball": ball})
        for joints, target, ball in list(scenes)[::stride]
    ]
    rate = settings.task.action_cycle_rate / stride
    return Picture.of_frames(f"Throw {trace['throw'][-1]}, in real time.", frames + frames[-1:] * round(rate / 2), rate)


def joint_speeds(trace: Table, settings: EnvSettings, source: str = "") -> Picture:
    figure, (panel,) = panels(1)
    for joint, name in enumerate(JOINTS[: settings.kind.joints]):
        panel.plot(trace["time"], trace["joint_velocities"][:, joint], label=name.removesuffix("_joint"))
    for limit in np.unique(np.outer((1, -1), settings.make_task().plant.limits.speed)):
        panel.axhline(limit, color=GREY, lw=0.8, ls=":")
    panel.set(xlabel="time since the throw (s)", ylabel="joint speed (rad/s)")
    figure.legend(loc="outside right upper", frameon=False)
    caption = f"Joint speeds{source}. The inner dotted lines are the limit of base and shoulder."
    return Picture.of_figure(caption, figure)
