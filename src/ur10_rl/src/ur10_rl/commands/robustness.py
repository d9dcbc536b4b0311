import sys
from json import dumps
from pathlib import Path
from typing import get_args

from rich.console import Console

from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.judging.robustness import Simulator, measure_robustness
from ur10_reach_env.judging.robustness_report import notes, tables, write_report
from ur10_reach_env.mdp.balls.settings import ThrownSettings
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.training.config import with_config
from ur10_rl.defaults import of_a_policy
from ur10_rl.options import options_for
from ur10_rl.pages import checked_page, new_page
from ur10_rl.parser import run_command

Options = options_for(
    ThrownSettings, Cell, without=ThrownSettings.model_fields.keys() - {"task", "threshold", "hold", "throws"}
)


def robustness(
    policy: str,
    /,
    settings: Options,  # type: ignore[valid-type]
    sim: Simulator | None = None,
    episodes: int = 100,
    seed: int = 0,
    config: Path | None = None,
    json: bool = False,
    report: Path | None = None,
) -> None:
    """Raise each perturbation until the policy breaks. A policy for the task catch is thrown balls.

    Where a task touches, the object's mass and friction and the noise on it are raised too.

    Args:
        policy: A run folder, a policy file, a shipped policy or a baseline, as for 'ur10-rl evaluate'.
        sim: With gazebo, all levels run in both simulators. By default an installed Gazebo checks two cases.
        episodes: How many at each level.
        seed: Picks the targets or throws, which are the same at each level.
        config: A YAML file of settings, such as a cell. Options override it.
        json: Print one JSON object.
        report: The HTML page with the plots; by default a new one in runs/.

    Examples:
        ur10-rl robustness reach
        ur10-rl robustness runs/mine --config cell.yaml --episodes 400 --report mine.html
    """
    report = checked_page(report or new_page("robustness"))
    values = with_config(config, settings)
    if sim is None and values.get("sim") in get_args(Simulator):
        sim = values["sim"]
    values = {key: value for key, value in values.items() if key not in ArmSettings.model_fields}  # It only simulates.
    with Console(stderr=True).status("") as status:
        result = measure_robustness(policy, sim, episodes, seed, status.update, **values)
    if json:
        print(dumps(result))
    else:
        for table in tables(result):
            table.print()
        print(*notes(result), sep="\n")
    write_report(report, result)
    print(f"Report: {report}", file=sys.stderr)


def main(args: list[str]) -> None:
    run_command(robustness, args, defaults=of_a_policy)
