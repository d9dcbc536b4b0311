import json
from itertools import product

import pytest

from rl_classics.cartpole import VARIANTS
from rl_classics.studies import cartpole_gap, cartpole_report, classics
from rl_classics.studies.cartpole_design import LEVELS, perturbations
from rl_classics.studies.cartpole_design import tests as planned
from rl_classics.studies.common import thinned
from rl_training.report import write_page


@pytest.mark.parametrize("study", [cartpole_gap, classics])
def test_a_smoke_run_gives_a_report_also_where_trials_are_missing(study, tmp_path):
    results = [study.run_trial(parameters) for parameters in study.trials("smoke", 1).values()]
    for finished in (results, results[-1:]):
        rows = json.loads(json.dumps([row for result in finished for row in result], allow_nan=False))
        write_page(tmp_path / "report.html", "smoke", study.sections(rows))
        assert "<td>" in (tmp_path / "report.html").read_text()


def test_short_and_long_runs_give_curves_of_one_length():
    assert thinned([1, 3], points=4) == [1, 1, 3, 3]
    assert thinned(range(8), points=4) == [0.5, 2.5, 4.5, 6.5]


def test_every_seed_is_trained_once():
    trials = cartpole_gap.trials("full", 23).values()
    assert [seed for trial in trials if trial["training"] == "noise" for seed in trial["seeds"]] == list(range(23))


def test_each_kind_sets_its_own_perturbation():
    found = [perturbations(kind, LEVELS[kind][-1]).model_dump(exclude_defaults=True) for kind in LEVELS]
    assert found == [{}, {"noise": 0.03}, {"randomisation": 0.4}, {"force": 10}, {"force": 10, "force_per": "step"}]


def verdicts(returns, seeds=6):
    rows = [
        {"training": training, "variant": variant, "seed": seed, "episodes": episodes, "test": kind, "level": level}
        for training, variant, seed in product(LEVELS, VARIANTS, range(seeds))
        for episodes, kind in planned(training)
        for level in LEVELS[kind]
    ]
    rows = [row | {"mean_return": returns(row) + row["seed"]} for row in rows]
    table = cartpole_report.verdicts(rows, last=[])
    return [line[1] for line in table.rows if line[0].startswith("4.")]


def as_bauer_found(row):
    return 150 + 30 * (row["variant"] == "double") - 40 * (row["training"] != "none")


def the_opposite(row):
    return 300 - as_bauer_found(row) - 20 * (row["level"] == 10)


def test_the_verdicts_follow_the_data():
    assert verdicts(as_bauer_found) == ["holds"] * 4
    assert verdicts(the_opposite) == ["fails"] * 4


def test_few_seeds_decide_nothing():
    assert verdicts(as_bauer_found, seeds=2) == ["cannot be told apart"] * 4
