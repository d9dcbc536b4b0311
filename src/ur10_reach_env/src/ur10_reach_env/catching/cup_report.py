"""The sections of `ur10-rl catch cup`'s report."""

import numpy as np

from ball_trajectory.area import CatchingArea
from rl_base.tables import TextTable
from rl_training.evaluation import Table
from rl_training.report import Block, Picture, panels
from ur10_reach_env.catching import figures
from ur10_reach_env.catching.bouncing import RESTITUTIONS, kept_by_restitution
from ur10_reach_env.catching.figures import BALL, GREY, MAPPED_THROWS, TOOL, draw_area, from_above
from ur10_reach_env.catching.summary import Summary
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.balls.keeping import BOUNCE_S, KEEP_S, Fate
from ur10_reach_env.mdp.balls.settings import catching_area

BOUNCED_THROWS = 200
LISTED_MISSES = 50
REASONS = {
    Fate.NOT_REACHED: "The ball never touched the cup.",
    Fate.RIM: "It touched the rim or the outside, and never got in.",
    Fate.BOUNCED_OUT: f"It was in the cup, and left within {BOUNCE_S:g} s.",
    Fate.SPILT: "It left the cup later.",
    Fate.HIT_THE_ARM: "It flew into the arm.",
    Fate.NOT_AT_REST: f"It lay in the cup after {KEEP_S:g} s, but the arm still moved.",
    Fate.COLLISION: "The arm touched itself, the floor or a box.",
}


def cup_sections(policy: Policy, settings: EnvSettings, table: Table, summary: Summary) -> dict[str, list[Block]]:
    touched = {name: column[np.isfinite(table["contact_time"])][:MAPPED_THROWS] for name, column in table.items()}
    trace = figures.replay(policy, settings, summary["seed"], int(table["throw"][table["is_success"].argmax()]))
    story = f"Throw {trace['throw'][-1]}: {Fate(trace['outcome'][-1]).text}."
    area = catching_area(settings.scene, settings.flat()["plane_z"])
    return {
        "Result": [figures.animation(trace, settings), figures.landings(table, area)],
        "The catch": [_places(touched, area), _impacts(touched)],
        "Misses": _misses(table),
        "Livelier balls": [_bounces(policy, settings, min(summary["episodes"], BOUNCED_THROWS), summary["seed"])],
        "One throw": [story, figures.joint_speeds(trace, settings)],
    }


def _places(table: Table, area: CatchingArea) -> Picture:
    figure, (above, side) = panels(2, height=3.6)
    place = table["contact_position"]
    style = {"c": table["impact_speed"], "s": 8, "cmap": "viridis"}
    above.scatter(*from_above(place), **style)
    draw_area(above, area)
    dots = side.scatter(np.hypot(*table["intercept"][:, :2].T), place[:, 2], **style)
    side.axhline(area.plane_z, color=GREY, lw=0.8)
    side.set(xlabel="where the ball would come down, from the base's axis (m)", ylabel="height of the catch (m)")
    figure.colorbar(dots, label="impact speed (m/s)")
    return Picture.of_figure(
        "Where on its path each ball first touched the cup. The line is the catching plane.", figure
    )


def _impacts(table: Table) -> Picture:
    figure, (panel,) = panels(1)
    speeds = [table["impact_speed"], np.linalg.norm(table["contact_velocity"], axis=1)]
    panel.hist(
        speeds, 60, histtype="stepfilled", alpha=0.7, color=[TOOL, BALL], label=["against the cup", "in the room"]
    )
    panel.set(xlabel="speed of the ball (m/s)", ylabel="throws", xlim=(0, None))
    panel.legend(frameon=False)
    return Picture.of_figure("At the first contact. The difference is how fast the cup gives way.", figure)


def _misses(table: Table) -> list[Block]:
    missed = np.flatnonzero(~table["is_success"])
    if not len(missed):
        return ["There were none."]
    counts = [[fate.text, str(np.count_nonzero(table["outcome"] == fate)), why] for fate, why in REASONS.items()]
    rows = []
    for row in missed[:LISTED_MISSES]:
        throw, why = str(table["throw"][row]), Fate(table["outcome"][row]).text
        measured = 100 * table["closest_approach"][row], table["impact_speed"][row]
        known = [f"{value:.1f}" if np.isfinite(value) else "" for value in measured]
        rows.append([throw, why, "{:.2f}, {:.2f}".format(*table["intercept"][row]), *known])
    header = ["throw", "why", "would come down at x, y (m)", "off the mouth's middle (cm)", "impact (m/s)"]
    return [TextTable("", ["why", "throws", ""], counts), TextTable(f"The first {len(rows)}", header, rows)]


def _bounces(policy: Policy, settings: EnvSettings, episodes: int, seed: int) -> Picture:
    figure, (panel,) = panels(1)
    moving, standing = 100 * kept_by_restitution(policy, settings, episodes, seed).T
    panel.plot(RESTITUTIONS, moving, "o-", color=TOOL, label="the policy")
    panel.plot(RESTITUTIONS, standing, "o--", color=GREY, label="a cup that stands still")
    panel.set(xlabel="restitution", ylabel="kept (%)", ylim=(-3, 103))
    panel.legend(frameon=False)
    return Picture.of_figure(
        f"{episodes} throws for each point, on MuJoCo. The standing cup is where the policy's met the ball, and is "
        "aimed perfectly.",
        figure,
    )
