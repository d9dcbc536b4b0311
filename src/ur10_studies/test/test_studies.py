"""Study files, budgets, verdicts and reports. Trials run in this process; test_study_commands.py has them on Ray."""

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rl_training.statistics import FAILS, HOLDS, UNDECIDED
from rl_training.trials.folder import Outcome, TrialFolder, as_json
from rl_training.trials.space import Interval
from ur10_reach_env.training.recipes import Recipe
from ur10_rl.cli import main
from ur10_studies import catalogue
from ur10_studies.budgets import known_values, training_seconds, within
from ur10_studies.definition import Claim
from ur10_studies.search_space import read_space
from ur10_studies.trial import pearson, run_trial
from ur10_studies.verdicts import compare, verdict

DECLARED = [name for name in catalogue.names() if name not in catalogue.MODULES]
PUBLISHED = {"task": "reach", "preset": "published"}


def load(name):
    return catalogue.load(catalogue.find(str(name)))


def learners(name, budget):
    return [
        Recipe.resolve(
            {key: value for key, value in each.items() if key not in ("tests", "measure", "episodes")}
        ).learner
        for each in load(name).trials(budget, 1).values()
    ]


def judged(first, second, metric="all_return", agent=None):
    cases = {
        name: [{metric: x, "episodes": 100, "agent": agent or name} for x in xs]
        for name, xs in (("a", first), ("b", second))
    }
    return compare(Claim(says="", metric=metric, higher="a", lower="b"), cases)


@pytest.mark.parametrize("name", DECLARED)
def test_each_shipped_study_runs_and_its_report_is_built_from_its_folder(name, tmp_path):
    found, folder = catalogue.find(name), TrialFolder(tmp_path)
    study = catalogue.load(found)
    trials = study.trials("smoke", 1)
    folder.write_plan(found | {"budget": "smoke", "seeds": 1, "trials": trials})
    for trial, parameters in trials.items():
        folder.write(trial, Outcome(parameters, as_json(study.run_trial(parameters | {"max_steps": 20}))))
    assert main(["report", str(tmp_path)]) == 0
    page = folder.report.read_text()
    assert "Budget: smoke" in page and "↳ published" in page and "no data" not in page.split("success_steps")[0]
    assert page.index("<img") < page.index("<table") and "<td>net_arch</td>" in page
    assert page.count(f"<td>{UNDECIDED}</td>") == len(study.definition.claims), "one seed decides nothing"
    assert len(folder.results.read_text().splitlines()) == 1 + len(study.definition.cases())


def test_quick_is_estimated_at_under_twenty_minutes_on_two_cores_for_all_of_his_studies():
    costs = [
        study.seconds(each) for study in map(load, DECLARED) for each in study.trials("quick", study.SEEDS).values()
    ]
    assert sum(costs) / 2 < 20 * 60


def test_of_two_agents_that_end_alike_the_one_that_learns_sooner_has_more_training_success():
    curves = {"normal-seed0": [0, 0, 1], "log-seed0": [0, 1, 1]}
    rows = [
        {"trial": trial, "test": 0, "curve_steps": [0, 100, 400], "curve_success_rate": curve}
        for trial, curve in curves.items()
    ]
    cases = load("rewards").cases(rows)
    assert [cases[f"{agent} at 0.1 m"][0]["training_success"] for agent in ("normal", "log")] == [0.375, 0.875]


@pytest.mark.parametrize("given", [{"engine": "sbx"}, {"init": "mine.npz"}])
def test_quick_leaves_out_what_a_study_s_settings_rule_out(given):
    quick = Recipe.resolve(within("quick", PUBLISHED | given))
    assert quick.learner.reward_scale < 1 and given.items() <= quick.as_json().items()


def test_full_is_the_published_preset_with_his_step_counts():
    for learner, size in zip(learners("replay-buffer", "full"), (250_000, 500_000, 1_000_000, 2_000_000), strict=True):
        assert learner == Recipe.resolve(PUBLISHED).learner.replace(steps=2_000_000, evaluations=100, buffer_size=size)


def test_quick_keeps_the_proportions_that_a_study_varies():
    shares = [each.buffer_size / each.steps for each in learners("replay-buffer", "quick")]
    assert shares == pytest.approx([1 / 8, 1 / 4, 1 / 2, 1], rel=1e-4)
    horizons = learners("ppo-horizon", "quick")
    assert [each.n_steps for each in horizons] == [512, 1024, 2048, 4096]
    assert all(each.n_steps % each.num_envs == 0 for each in horizons)


@pytest.mark.parametrize("algo", ["td3", "ppo"])
def test_quick_leaves_the_task_and_what_a_study_sets(algo):
    given = PUBLISHED | {"algo": algo, "learning_rate": 1e-5, "threshold": 0.05}
    quick = Recipe.resolve(within("quick", given))
    assert quick.training_env() == quick.env == Recipe.resolve(given).env
    assert (quick.learner.learning_rate, quick.learner.imitation) == (1e-5, 0)


@pytest.mark.parametrize("budget", ["smoke", "quick", "full"])
@pytest.mark.parametrize("algo", ["td3", "ppo"])
def test_a_search_starts_from_what_a_study_trains_with(algo, budget):
    given = PUBLISHED | {"algo": algo}
    values = known_values(budget, given)
    start = {name: values[name] for name in read_space(None, given)}
    assert Recipe.resolve(within(budget, given | start)) == Recipe.resolve(within(budget, given))


def test_a_trial_repeats_and_its_tests_take_effect():
    tests = [{}, {"threshold": 1}, {"progress": 0}]
    parameters = within("smoke", PUBLISHED | {"algo": "ppo", "max_steps": 30})
    parameters |= {"tests": tests, "measure": "correlation", "episodes": 16, "seed": 1}
    first, again = ([row | {"training_hours": 0} for row in run_trial(parameters)] for _ in range(2))
    trained, lenient, untrained = first
    assert first == again
    assert lenient["success_rate"] > trained["success_rate"] and untrained["all_return"] != trained["all_return"]
    assert trained["inner_correlation_r"] == pytest.approx(-1), "before the last step the reward is minus the distance"


def test_a_constant_or_a_single_step_has_no_correlation():
    np.testing.assert_allclose(pearson(np.array([[1, 5, 3], [2, 5, 1], [3, 5, -1.0]])), [-1, np.nan])
    assert np.isnan(pearson(np.ones((1, 3)))).all()


SAMPLES = st.lists(st.integers(-100, 100), min_size=2, max_size=8, unique=True)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(SAMPLES, SAMPLES)
def test_a_difference_has_welchs_interval_and_swapping_sides_swaps_the_verdict(first, second):
    (comparison,) = judged(first, second)
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert comparison.difference[1:] == pytest.approx(tuple(expected))
    opposite = {HOLDS: FAILS, FAILS: HOLDS, UNDECIDED: UNDECIDED}
    assert verdict(judged(second, first)) == opposite[verdict([comparison])]


def test_two_tests_of_one_agent_are_compared_seed_by_seed():
    first, second = [10, 90, 50], [5, 84, 43]
    (comparison,) = judged(first, second, agent="one")
    assert comparison.difference[1:] == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))
    assert (verdict([comparison]), verdict(judged(first, second))) == (HOLDS, UNDECIDED)


def test_three_seeds_of_equal_agents_seldom_get_a_verdict():
    draws = np.random.default_rng(0).normal(size=(1000, 2, 3))
    assert 0.01 < np.mean([verdict(judged(*pair)) != UNDECIDED for pair in draws]) < 0.06


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([0.9, 0.92, 0.95], [0.3, 0.4, 0.35], HOLDS),
        ([0.01, 0.01, 0.01], [0, 0, 0], UNDECIDED),
        ([1], [0], UNDECIDED),
        ([0.9, 0.9, None], [0, 0, 0], UNDECIDED),
        ([], [0, 0, 0], UNDECIDED),
    ],
)
def test_a_verdict_needs_enough_data(first, second, expected):
    assert verdict(judged(first, second, "success_rate")) == expected


def test_a_claim_needs_every_comparison_and_falls_with_one():
    clear, close, reversed_ = (
        judged([9, 10, 11], [0, 1, 2]),
        judged([1, 2, 3], [0, 1, 2]),
        judged([0, 1, 2], [9, 10, 11]),
    )
    assert [verdict(clear + other) for other in (clear, close, reversed_)] == [HOLDS, UNDECIDED, FAILS]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({}, "agents: is missing"),
        ({"agent": {}}, "did you mean 'agents'"),
        ({"format": 2}, "newer"),
        ({"agents": {"../a": {}}}, "pattern"),
        ({"agents": {"a": {"gama": 0.9}}}, "agent a: unknown setting 'gama'"),
        ({"agents": {"a": {"n_steps": 8}}}, "no setting of td3"),
        ({"agents": {"a": {"seed": 3}}}, "first_seed"),
        ({"agents": {"a": {"reward": "jiont"}}}, "did you mean 'joint'"),
        ({"agents": {"a": {"sim": "ros_control", "allow_exploration": True}}}, "sim must be mujoco or gazebo"),
        ({"agents": {"a": {}}, "tests": {"t": {"sim": "ros_control"}}}, "sim must be mujoco or gazebo"),
        ({"agents": {"a": {}}, "tests": {"t": {"task": "catch"}}}, "cannot change task"),
        ({"agents": {"a": {}}, "tests": {"t": {"progress": 50}}}, "progress"),
        ({"agents": {"a": {}}, "measure": "grid"}, "task catch"),
        ({"agents": {"a": {}}, "published": {"a": {"sucess_rate": 1}}}, "did you mean 'success_rate'"),
        ({"agents": {"a": {}}, "published": {"a": {"success_rate": 97}}}, "between 0 and 1"),
        ({"agents": {"a": {}}, "claims": [{"says": "", "higher": "b", "lower": 0}]}, "unknown case 'b'"),
        ({"agents": {"a": {}}, "claims": [{"says": "", "higher": "a", "lower": 95}]}, "between 0 and 1"),
    ],
)
def test_a_wrong_study_file_is_refused_before_anything_runs(content, message, tmp_path, capsys):
    (path := tmp_path / "mine.yaml").write_text(yaml.safe_dump(content))
    assert main(["study", str(path), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_space_file_gives_typed_choices_and_intervals(tmp_path):
    (path := tmp_path / "space.yaml").write_text("learning_rate: [1e-3, 3e-4]\ntau: {low: 1e-3, high: 0.1, log: yes}\n")
    expected = {"learning_rate": [0.001, 0.0003], "tau": Interval(low=0.001, high=0.1, log=True)}
    assert read_space(path, PUBLISHED) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no setting"),
        ("gama: [0.9]", "did you mean 'gamma'"),
        ("gamma: 0.9", "choices"),
        ("gamma: [0,9, 0,99]", "less than or equal to 1"),
        ("gamma: {low: 0.9, high: 0.8}", "low must be less"),
        ("batch_size: {low: 8.5, high: 64}", "integer"),
        ("threshold: [0.1, 1]", "the same in all trials"),
        ("steps: [10, 20]", "the same in all trials"),
    ],
)
def test_a_wrong_space_file_is_refused(text, message, tmp_path):
    (path := tmp_path / "space.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_space(path, PUBLISHED)


def test_sac_has_a_search_space_and_trains_under_a_budget():
    settings = {"algo": "sac", "preset": "published", "task": "catch", "max_steps": 5}
    assert "ent_coef_init" in read_space(None, settings)
    assert 0 < training_seconds(within("quick", settings)) < training_seconds(within("full", settings))
    (row,) = run_trial(within("smoke", settings) | {"tests": [{}], "measure": "episodes", "episodes": 2, "seed": 0})
    assert row["curve_steps"][-1] == 512
