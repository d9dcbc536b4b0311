import sys
from json import dumps
from pathlib import Path

from ur10_reach_env.arms.perturbations import Perturbations
from ur10_reach_env.catching.evaluation import catch_settings, summarize_throws
from ur10_reach_env.catching.summary import overview
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.judging.evaluation import play
from ur10_reach_env.mdp.settings import INTERFACE
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.tasks.cup import CupCatch
from ur10_reach_env.tasks.thrown import Thrown
from ur10_reach_env.training.config import with_config
from ur10_rl.defaults import of_a_policy
from ur10_rl.options import options_for
from ur10_rl.pages import checked_page
from ur10_rl.parser import run_command

_THE_POLICYS_OWN = (
    "task",
    "reward",
    "joint_penalty",
    "log_coefficient",
    "allow_exploration",
    "surrogate",
    "collision_cost",
    *INTERFACE,
)
Options = options_for(
    Thrown.Settings,
    CupCatch.Settings,
    ArmSettings,
    Cell,
    Perturbations,
    without=(*Thrown.without_effect, *_THE_POLICYS_OWN),
)


def catch(
    policy: str = "catch",
    /,
    *,
    settings: Options,  # type: ignore[valid-type]
    episodes: int = 1000,
    seed: int = 0,
    config: Path | None = None,
    json: bool = False,
    report: Path | None = None,
) -> None:
    """Throw balls at a policy, without ROS and faster than real time.

    Args:
        policy: A run folder, a policy file, or a shipped policy: catch, or cup, which keeps the ball.
        episodes: How many throws. Each throw of a file is made once at most.
        seed: Picks the throws, which are the same on every kind of arm and in the demo.
        config: A YAML file of settings, such as a cell. Options override it.
        json: Print one JSON object.
        report: Also write this HTML page, with figures.

    Examples:
        ur10-rl catch cup --ball lively --report cup.html
        ur10-rl catch --throws hard --report catch.html
        ur10-rl catch runs/mine --throws recording.csv --json
    """
    report = report and checked_page(report)
    values = with_config(config, settings)
    loaded = load_policy(policy, robot=values.get("robot"))
    resolved = catch_settings(loaded, **values)
    table = play(loaded, resolved, episodes, seed)
    summary = summarize_throws(table, loaded, resolved, seed)
    if json:
        print(dumps(summary))
    else:
        overview(summary).print()
    if report:
        from ur10_reach_env.catching.report import write_report

        write_report(report, loaded, resolved, table, summary)
        print(f"Report: {report}", file=sys.stderr)


def main(args: list[str]) -> None:
    common = "throws", "ball", "predictor", "catch_radius", "delay", "sim"
    run_command(catch, args, common, lambda: of_a_policy() | {"delay": "that of the throws"})
