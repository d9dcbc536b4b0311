"""The report of `ur10-rl catch`, with Pereira's figures 4.34 to 4.37."""

from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection

from ball_trajectory.area import CatchingArea
from rl_base.tables import TextTable
from rl_training.evaluation import Table
from rl_training.report import Block, Picture, panels, write_page
from ur10_reach_env.catching import figures
from ur10_reach_env.catching.cup_report import cup_sections
from ur10_reach_env.catching.figures import BALL, FAILURE, GREY, TARGET, TOOL, draw_area, from_above
from ur10_reach_env.catching.grid import LONGEST_FLIGHT_S, reach_grid, spacing
from ur10_reach_env.catching.summary import Summary, overview
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.balls.scoring import Outcome
from ur10_reach_env.mdp.balls.settings import catching_area


def write_report(path: Path, policy: Policy, settings: EnvSettings, table: Table, summary: Summary) -> None:
    sections = (cup_sections if settings.scene.ball else _sections)(policy, settings, table, summary)
    values = [[key, str(value)] for key, value in settings.flat().items()]
    sections["Result"] += [overview(summary), f"The policy: {summary['trained']}."]
    sections["Settings"] = [TextTable("", ["name", "value"], values)]
    write_page(path, f"Catching {summary['throws']} throws", sections)


def _sections(policy: Policy, settings: EnvSettings, table: Table, summary: Summary) -> dict[str, list[Block]]:
    row = np.argmax(table["tool_travel"] * table["is_success"])
    trace = figures.replay(policy, settings, summary["seed"], int(table["throw"][row]))
    last = {name: column[-1] for name, column in trace.items()}
    choice = "Of the catches, this one took the tool farthest" if table["is_success"].any() else "None was caught"
    story = (
        f"{choice}. Throw {last['throw']}: {Outcome(last['outcome']).text}, with a closest approach of "
        f"{last['closest_approach'] * 1000:.1f} mm after {last['closest_time']:.2f} s."
    )
    area = catching_area(settings.scene, settings.flat()["plane_z"])
    speeds = figures.joint_speeds(trace, settings, " (Pereira's figure 4.37)")
    return {
        "Result": [figures.animation(trace, settings), figures.landings(table, area)],
        "Reach times": [_reach_times(policy, settings, area)],
        "One throw": [story, _intercept(trace, area), _coordinates(trace), speeds],
    }


def _reach_times(policy: Policy, settings: EnvSettings, area: CatchingArea) -> Picture:
    values = settings.on_mujoco().flat()
    radius, kept = values["catch_radius"], EnvSettings.keys(policy.trained.kind)
    grid = reach_grid(policy, **{name: values[name] for name in kept} | {"threshold": radius})
    figure, (panel,) = panels(1, height=4.6)
    square = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * spacing(area) / 2
    centres = np.column_stack(from_above(grid.targets))
    cells = PolyCollection(list(centres[:, None] + square), array=grid.seconds, clim=(0, LONGEST_FLIGHT_S))
    cells.set_cmap(cells.get_cmap().reversed().with_extremes(over=FAILURE, bad="#c9ced4"))
    figure.colorbar(panel.add_collection(cells), label="time to reach (s)", extend="max")
    draw_area(panel, area)
    count = len(grid.targets)
    return Picture.of_figure(
        f"From the start pose to within {radius:g} m of {count} targets, on MuJoCo. {grid.reached} were "
        f"reached (the others are grey), {grid.in_time} ({grid.in_time / count:.0%}) within {LONGEST_FLIGHT_S} s. "
        "Pereira's figure 4.34 has 298 and 154 (51%) of 300, within 0.1 m.",
        figure,
    )


def _intercept(trace: Table, area: CatchingArea) -> Picture:
    figure, (panel,) = panels(1, height=4.6)
    draw_area(panel, area)
    panel.plot(*from_above(trace["ee_position"]), ".-", color=TOOL, label="tool")
    panel.plot(*from_above(trace["target"][trace["has_target"]]), "+", color=TARGET, label="predicted intercepts")
    panel.plot(*from_above(trace["intercept"][0]), "o", color=BALL, mfc="none", ms=12, mew=2, label="true intercept")
    ball = trace["ball_position"]
    panel.plot(*from_above(ball[ball[:, 0] < area.outer_radius + 0.3]), ":", color=BALL, label="ball")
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
