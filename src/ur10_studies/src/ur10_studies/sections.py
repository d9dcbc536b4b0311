"""The report of a study file."""

from collections.abc import Sequence

import numpy as np

from rl_base.tables import TextTable, share
from rl_training.report import Block
from rl_training.statistics import CONFIDENCE, Estimate
from rl_training.trials.folder import Json
from ur10_studies import figures
from ur10_studies.definition import Definition
from ur10_studies.metrics import EPISODE_MEANS, TABLES, Metric, metrics
from ur10_studies.verdicts import RULE, Cases, Mean, compare, difference, mean, verdict


def sections(definition: Definition, cases: Cases) -> dict[str, list[Block]]:
    finished = {case: rows for case, rows in cases.items() if rows}
    method = (
        f"Means over the seeds, with Student's {CONFIDENCE:.0%} interval, cut off where a figure cannot lie. Each seed "
        "is judged on targets that no training saw. Training time is processor time. Success over the training is the "
        "mean height of the learning curve: the sooner an agent learns, the higher it is."
    )
    tables = [_table(title, columns, definition, cases) for title, columns in TABLES[definition.measure].items()]
    found: dict[str, list[Block]] = {
        "At a glance": [*filter(None, [definition.question]), *figures.pictures(definition, finished)],
        "Claims": [_verdicts(definition, cases), RULE, _comparisons(definition, cases)] if definition.claims else [],
        "Results": [method, *tables],
        "Each seed": [_each_seed(finished)],
    }
    return {heading: blocks for heading, blocks in found.items() if blocks}


def _verdicts(definition: Definition, cases: Cases) -> TextTable:
    rows = [[str(n), claim.says, verdict(compare(claim, cases))] for n, claim in enumerate(definition.claims, 1)]
    return TextTable("", ["", "claim", "verdict"], rows)


def _comparisons(definition: Definition, cases: Cases) -> TextTable:
    rows = []
    for number, claim in enumerate(definition.claims, 1):
        spec = metrics(definition.measure)[claim.metric].spec
        for each in compare(claim, cases):
            sides = [side if isinstance(side, str) else format(side, spec) for side in (each.higher, each.lower)]
            found = f"{each.difference:+{spec}}" if each.difference else "no data"
            rows.append([str(number), claim.metric, *sides, found])
    return TextTable("The comparisons", ["claim", "metric", "said to be higher", "than", "by"], rows)


def _table(title: str, columns: dict[str, Metric], definition: Definition, cases: Cases) -> TextTable:
    can_fail = any("failed_rate" in row for seeds in cases.values() for row in seeds)
    rows, columns = [], {name: metric for name, metric in columns.items() if can_fail or name != "failed_rate"}
    for case, seeds in cases.items():
        rows.append([case, *(_over_seeds(seeds, name, metric) for name, metric in columns.items())])
        published = definition.published.get(case, {})
        if published.keys() & columns.keys():
            cells = (format(published[name], columns[name].spec) if name in published else "" for name in columns)
            rows.append(["↳ published", *cells])
    return TextTable(title, ["", *(metric.label for metric in columns.values())], rows)


def _over_seeds(rows: Sequence[Json], name: str, metric: Metric) -> str:
    if not (having := [row for row in rows if row.get(name) is not None]):
        return "-"
    return format(Estimate(*np.clip(difference(mean(having, name), Mean(0)), *metric.bounds)), metric.spec)


def _each_seed(cases: Cases) -> TextTable:
    rows = [
        [
            case,
            str(row["seed"]),
            share(row["success_rate"], (row["success_low"], row["success_high"])),
            *(f"{row[f'all_{name}']:{m.spec}} ±{row[f'all_{name}_std']:{m.spec}}" for name, m in EPISODE_MEANS.items()),
        ]
        for case, seeds in cases.items()
        for row in seeds
    ]
    title = "Success with its Clopper-Pearson interval; the rest as mean ± standard deviation over all episodes"
    return TextTable(title, ["", "seed", "success", *(metric.label for metric in EPISODE_MEANS.values())], rows)
