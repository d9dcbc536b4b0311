"""The report of a search."""

from rl_base.tables import TextTable
from rl_training.report import Block, Picture, panels
from rl_training.trials.folder import Outcome, TrialFolder, results_of
from rl_training.trials.space import SCORED_EVALUATIONS, score
from ur10_studies.workflow import budget_text, listed, publish, state

CHECK = "check"
"""The folder, inside the search's, of the study that checks the winner."""
PUBLISHED = (
    "Pereira's searches (section 4.2.1) ran on the base state, in 55 h for TD3 and 47 h for PPO. Trained for 2 million "
    "steps, their winners succeeded in 46% and 2% of the episodes, and his known settings in 84% and 38%."
)


def winner(folder: TrialFolder) -> str | None:
    """The best of the trials that were not stopped early; on a tie the earlier one."""
    steps = folder.read_plan()["steps"]
    scores = {name: score(each) for name, each in folder.finished().items() if each.rows[-1]["steps"] >= steps}
    return max(scores, key=scores.__getitem__, default=None)


def report_search(folder: TrialFolder) -> None:
    plan, outcomes, best = folder.read_plan(), folder.outcomes(), winner(folder)

    def result(name: str, outcome: Outcome) -> list[str]:
        if outcome.error:
            return [state(outcome), "-"]
        stopped = outcome.rows[-1]["steps"] < plan["steps"]
        return ["winner" if name == best else "stopped early" if stopped else "finished", f"{score(outcome):.1f}"]

    rows = [[name, *result(name, outcome), listed(outcome.parameters)] for name, outcome in outcomes.items()]
    title = f"The first has the known settings. A score is the mean return of the last {SCORED_EVALUATIONS} evaluations"
    sections: dict[str, list[Block]] = {
        "Budget": [
            budget_text(plan, plan["trials"], outcomes),
            f"A trial has {plan['steps']:,} steps. All share: {listed(plan['settings'])}.",
            PUBLISHED,
        ],
        "Trials": [
            TextTable(title, ["trial", "state", "score", "settings"], rows),
            _curves(folder.finished(), best),
            f"The winner's check on fresh seeds has a report of its own: {CHECK}/report.html.",
        ],
    }
    points = [row | outcomes[row["trial"]].parameters for row in results_of(outcomes)]
    publish(folder, f"Tuning {plan['settings']['task']} ({plan['budget']})", sections, points)


def _curves(outcomes: dict[str, Outcome], best: str | None) -> Picture:
    figure, axes = panels(2)
    for panel, (key, label) in zip(axes, (("score", "return"), ("success_rate", "success")), strict=True):
        for number, (name, outcome) in enumerate(outcomes.items()):
            colour, layer = ("C2", 3) if name == best else ("C0", 2) if number == 0 else ("#b8bec6", 1)
            steps, values = ([row[column] for row in outcome.rows] for column in ("steps", key))
            panel.plot(steps, values, color=colour, zorder=layer)
        panel.set(xlabel="training steps", ylabel=label)
    return Picture.of_figure("Each trial's evaluations. The winner is green, and the first trial blue.", figure)
