"""A run's report."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rl_base.tables import TextTable
from rl_training.evaluation import Table
from rl_training.report import Block, Picture, learning_curves, panels, write_page
from rl_training.run import Row, Run
from ur10_reach_env.envs.checks import ARMS, first_moment
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.rendering import HEIGHT, WIDTH
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.comparison import Contender
from ur10_reach_env.judging.evaluation import OUTCOMES, how_trained, outcomes
from ur10_reach_env.judging.robustness import glance
from ur10_reach_env.judging.robustness_report import curves
from ur10_reach_env.judging.tables import Summary, by_outcome, motion, overview, reward_terms
from ur10_reach_env.judging.touch_report import touch_section
from ur10_reach_env.judging.video import film

COLOURS = {"success": "#3a9e6e", "collision": "#d1382f", "failed": "#8e5bb5", "timeout": "#e9a23b"}
ANIMATED_SECONDS_EACH = 5
ANIMATION_RATE = 12.5
MAPPED_SUCCESSES = 5000
FLAT_M = 0.1
"""Goals for free bodies whose heights differ by less are mapped only from above."""


def write_report(run: Run, policy: Policy, summaries: Sequence[Summary], table: Table) -> None:
    history, settings = run.read_progress(), run.read_settings()
    effort = f"{settings['algo'].upper()} took {history[-1]['steps']:,.0f} steps in {history[-1]['seconds']:,.0f} s."
    write_page(
        run.report,
        f"{policy.trained.name}: {run.folder.resolve().name}",
        {
            "Result": [_animation(policy), overview(summaries), f"The policy: {how_trained(policy)}."],
            "Motion": [motion(summaries), *map(by_outcome, summaries)],
            "Where it fails": [failure_map(table, policy.trained)],
            **touch_section(policy.trained, [table]),
            **_noise_and_delay(policy, table, history[-1]["steps"]),
            "Learning": [effort, learning_curves(history), _outcome_shares(history)],
            "Reward": [reward_terms(summaries), *_reward_curves(history)],
            "Settings": [TextTable("", ["name", "value"], [[key, str(value)] for key, value in settings.items()])],
        },
    )


def _noise_and_delay(policy: Policy, table: Table, trained_steps: float) -> dict[str, list[Block]]:
    if not (policy.trained.scene.touches and table["is_success"].any()):
        return {}
    found = glance(policy, EnvSettings.parse(policy.env_settings()), trained_steps)
    if not found["perturbations"]:
        return {}
    caption = (
        f"Success on the first {found['unperturbed']['episodes']} episodes, with its 95% interval. "
        "Each first point is the task as it is set. 'ur10-rl robustness' measures more."
    )
    return {"Noise and delay": [Picture.of_figure(caption, curves({"mujoco": found}))]}


def _outcome_shares(history: Sequence[Row]) -> Picture:
    figure, (panel,) = panels(1, height=2.8)
    names = [name for name in OUTCOMES if f"{name}_rate" in history[-1]]
    shares = np.nan_to_num([[100 * row[f"{name}_rate"] for row in history] for name in names])
    panel.stackplot([row["steps"] for row in history], shares, labels=names, colors=[COLOURS[name] for name in names])
    panel.set(xlabel="training steps", ylabel="episodes (%)", xmargin=0, ymargin=0)
    figure.legend(loc="outside right upper", frameon=False)
    return Picture.of_figure("Shares of the outcomes over training.", figure)


def _reward_curves(history: Sequence[Row]) -> Iterator[Picture]:
    if keys := [key for key in history[-1] if key.startswith("reward_")]:
        figure, (panel,) = panels(1, height=3.2)
        for key in keys:
            panel.plot(*([row[each] for row in history] for each in ("steps", key)), label=key.removeprefix("reward_"))
        panel.set(xlabel="training steps", ylabel="sum over an episode", xmargin=0)
        panel.set_yscale("symlog", linthresh=1)
        figure.legend(loc="outside right upper", frameon=False)
        yield Picture.of_figure("What each term of the reward paid, over training.", figure)


def failure_map(table: Table, settings: EnvSettings) -> Picture:
    x, y, z = table["target"].T
    views = [(x, y, "x (m)", "y (m)"), (np.hypot(x, y), z, "distance from the base's axis (m)", "z (m)")]
    is_flat = bool(settings.scene.objects) and np.ptp(z) < FLAT_M
    figure, axes = panels(1 if is_flat else 2, height=4.4)
    masks, held = outcomes(table), settings.task.held
    reached = np.flatnonzero(masks.pop("success"))[:MAPPED_SUCCESSES]
    colours, label = (table["distance"] * 1000, "settled error (mm)") if held else (table["steps"], "steps to success")
    for panel, (across, up, xlabel, ylabel) in zip(axes, views, strict=False):
        dots = panel.scatter(across[reached], up[reached], c=colours[reached], s=8, cmap="viridis_r")
        for name, mask in masks.items():
            panel.plot(across[mask], up[mask], "x", color=COLOURS[name], mew=2, label=f"{name}: {mask.sum():,}")
        panel.set(xlabel=xlabel, ylabel=ylabel)
        panel.set_aspect("equal", adjustable="datalim")
    figure.colorbar(dots, ax=axes, label=label)
    figure.legend(handles=axes[0].lines, loc="outside upper center", ncols=len(masks), frameon=False)
    sides = "from above" if is_flat else "from above and from the side"
    return Picture.of_figure(f"The evaluation's targets in base_link, {sides}.", figure)


def _animation(policy: Policy) -> Picture:
    settings = EnvSettings.parse(policy.env_settings(**({} if policy.trained.scene.touches else _shortened(policy))))
    frames = list(film([Contender("", policy, settings)], (WIDTH, HEIGHT), ANIMATION_RATE))
    return Picture.of_frames("The evaluation's first targets, in real time.", frames, ANIMATION_RATE)


def _shortened(policy: Policy) -> dict[str, Any]:
    """An episode ends where the arm has arrived, unless it has a target to follow."""
    threshold, goal = min(policy.settings.threshold, 0.005), first_moment(policy.trained.make_task(ARMS)).goal
    steps = round(ANIMATED_SECONDS_EACH * policy.settings.action_cycle_rate)
    return {
        "threshold": threshold,
        "hold": goal.velocity is not None,
        "max_steps": min(steps, policy.settings.max_steps),
    }
