"""The report of `ur10-rl catch`, with Pereira's figures 4.34 to 4.37."""

from contextlib import closing
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Wedge

from ball_trajectory.area import CatchingArea
from rl_base.tables import TextTable
from rl_training.evaluation import Table
from rl_training.report import Picture, panels, write_page
from ur10_reach_env.catching.grid import LONGEST_FLIGHT_S, reach_grid, spacing
from ur10_reach_env.catching.summary import Summary, overview
from ur10_reach_env.envs.faces import UR10Env
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.scene.painter import Painter
from ur10_reach_env.tasks.balls.scoring import Outcome
from ur10_reach_env.tasks.catch import catching_area

TOOL, BALL, TARGET, FAILURE, GREY = "#1f6fb2", "#e98a15", "#3a9e6e", "#d1382f", "#6b7580"
MAPPED_THROWS = 5000
FRAME_RATE = 30


def write_report(path: Path, policy: Policy, settings: EnvSettings, table: Table, summary: Summary) -> None:
    row = np.argmax(table["tool_travel"] * table["is_success"])
    trace = _replay(policy, settings, summary["seed"], int(table["throw"][row]))
    last = {name: column[-1] for name, column in trace.items()}
    choice = "Of the catches, this one took the tool farthest" if table["is_success"].any() else "None was caught"
    story = (
        f"{choice}. Throw {last['throw']}: {Outcome(last['outcome']).text}, with a closest approach of "
        f"{last['closest_approach'] * 1000:.1f} mm after {last['closest_time']:.2f} s."
    )
    values = [[key, str(value)] for key, value in settings.flat().items()]
    area = catching_area(settings.scene, settings.flat()["plane_z"])
    write_page(
        path,
        f"Catching {summary['throws']} throws",
        {
            "Result": [overview(summary), f"The policy: {summary['trained']}.", _landings(table, area)],
            "Reach times": [_reach_times(policy, settings, area)],
            "One throw": [
                story,
                _animation(trace, settings),
                _intercept(trace, area),
                _coordinates(trace),
                _joint_speeds(trace, settings),
            ],
            "Settings": [TextTable("", ["name", "value"], values)],
        },
    )


def _replay(policy: Policy, settings: EnvSettings, seed: int, throw: int) -> Table:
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


def _from_above(points: Array) -> tuple[Array, Array]:
    """As the arm's operator sees them, standing behind it."""
    return points[..., 1], points[..., 0]


def _draw_area(panel: Axes, area: CatchingArea) -> None:
    inner, outer = area.inner_radius, area.outer_radius
    panel.add_patch(Wedge((0, 0), outer, 0, 180, width=outer - inner, fill=False, color=GREY))
    panel.plot(0, 0, "s", color=GREY)
    panel.set(xlabel="y (m)", ylabel="x (m)", aspect="equal")
    panel.invert_xaxis()


def _landings(table: Table, area: CatchingArea) -> Picture:
    figure, (panel,) = panels(1, height=4.6)
    caught = np.flatnonzero(table["is_success"])[:MAPPED_THROWS]
    colours = table["closest_approach"][caught] * 1000
    dots = panel.scatter(*_from_above(table["intercept"][caught]), c=colours, s=10, cmap="viridis_r", vmin=0)
    panel.plot(*_from_above(table["intercept"][~table["is_success"]][:MAPPED_THROWS]), "x", color=FAILURE)
    figure.colorbar(dots, label="closest approach (mm)")
    _draw_area(panel, area)
    return Picture.of_figure("Where the balls came down. A cross is one that was not caught.", figure)


def _reach_times(policy: Policy, settings: EnvSettings, area: CatchingArea) -> Picture:
    values = settings.on_mujoco().flat()
    radius, kept = values["catch_radius"], EnvSettings.keys(policy.trained.kind)
    grid = reach_grid(policy, **{name: values[name] for name in kept} | {"threshold": radius})
    figure, (panel,) = panels(1, height=4.6)
    square = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * spacing(area) / 2
    centres = np.column_stack(_from_above(grid.targets))
    cells = PolyCollection(list(centres[:, None] + square), array=grid.seconds, clim=(0, LONGEST_FLIGHT_S))
    cells.set_cmap(cells.get_cmap().reversed().with_extremes(over=FAILURE, bad="#c9ced4"))
    figure.colorbar(panel.add_collection(cells), label="time to reach (s)", extend="max")
    _draw_area(panel, area)
    count = len(grid.targets)
    return Picture.of_figure(
        f"From the start pose to within {radius:g} m of {count} targets, on MuJoCo. {grid.reached} were "
        f"reached (the others are grey), {grid.in_time} ({grid.in_time / count:.0%}) within {LONGEST_FLIGHT_S} s. "
        "Pereira's figure 4.34 has 298 and 154 (51%) of 300, within 0.1 m.",
        figure,
    )


def _animation(trace: Table, settings: EnvSettings) -> Picture:
    painter, stride = (
        Painter(settings.scene, wide=True),
        int(np.ceil(settings.task.action_cycle_rate / FRAME_RATE)),
    )
    scenes = zip(trace["joint_positions"], trace["target"], trace["ball_position"], strict=True)
    frames = [painter.paint(joints, target, {"ball": ball}) for joints, target, ball in list(scenes)[::stride]]
    rate = settings.task.action_cycle_rate / stride
    return Picture.of_frames("In real time.", frames + frames[-1:] * round(rate / 2), rate)


def _intercept(trace: Table, area: CatchingArea) -> Picture:
    figure, (panel,) = panels(1, height=4.6)
    _draw_area(panel, area)
    panel.plot(*_from_above(trace["ee_position"]), ".-", color=TOOL, label="tool")
    panel.plot(*_from_above(trace["target"][trace["has_target"]]), "+", color=TARGET, label="predicted intercepts")
    panel.plot(*_from_above(trace["intercept"][0]), "o", color=BALL, mfc="none", ms=12, mew=2, label="true intercept")
    ball = trace["ball_position"]
    panel.plot(*_from_above(ball[ball[:, 0] < area.outer_radius + 0.3]), ":", color=BALL, label="ball")
    figure.legend(loc="outside right upper", frameon=False)
    return Picture.of_figure("The intercept with the catching plane, from above (Pereira's figure 4.35).", figure)


def _coordinates(trace: Table) -> Picture:
    figure, axes = panels(3)
    time, target = trace["time"], np.where(trace["has_target"][:, None], trace["target"], np.nan)
    for axis, (panel, name) in enumerate(zip(axes, "xyz", strict=True)):
        panel.plot(time, trace["ball_position"][:, axis], color=BALL, label="ball")
        panel.plot(time, trace["ee_position"][:, axis], color=TOOL, label="tool")
        panel.plot(time, target[:, axis], "--", color=TARGET, label="predicted intercept")
        panel.axvline(trace["closest_time"][-1], color=GREY, lw=0.8, label="closest approach")
        panel.set(xlabel="time since the throw (s)", ylabel=f"{name} (m)")
    figure.legend(handles=axes[0].lines, loc="outside upper center", ncols=4, frameon=False)
    return Picture.of_figure("Tool, ball and predicted intercept over time (Pereira's figure 4.36).", figure)


def _joint_speeds(trace: Table, settings: EnvSettings) -> Picture:
    figure, (panel,) = panels(1)
    for joint, name in enumerate(JOINTS[: settings.kind.joints]):
        panel.plot(trace["time"], trace["joint_velocities"][:, joint], label=name.removesuffix("_joint"))
    for limit in np.unique(np.outer((1, -1), settings.make_task().rig.limits.speed)):
        panel.axhline(limit, color=GREY, lw=0.8, ls=":")
    panel.set(xlabel="time since the throw (s)", ylabel="joint speed (rad/s)")
    figure.legend(loc="outside right upper", frameon=False)
    caption = "Joint speeds (Pereira's figure 4.37). The inner dotted lines are the limit of base and shoulder."
    return Picture.of_figure(caption, figure)
