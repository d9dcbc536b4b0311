import json

import pytest

from ur10_reach_env.envs.settings import Perturbations
from ur10_reach_env.judging import robustness
from ur10_reach_env.judging.robustness import Ladder, measure_robustness
from ur10_reach_env.judging.robustness_report import tables, write_report


@pytest.fixture
def short_ladders(monkeypatch):
    ladders = {"delay": Ladder("delay", "s", (0.01, 0.9, 1)), "payload": Ladder("payload", "kg", (1,))}
    monkeypatch.setattr(robustness, "LADDERS", ladders)


def test_the_ladders_cover_every_perturbation_with_valid_levels():
    covered = [
        Perturbations(**{ladder.setting: level}, **ladder.also).perturbed
        for ladder in (*robustness.LADDERS.values(), *robustness.TOUCH_LADDERS.values())
        if ladder.setting in Perturbations.model_fields
        for level in ladder.levels
    ]
    assert all(covered)
    assert set().union(*covered) == Perturbations.model_fields.keys() - {"torque_per"}


@pytest.mark.usefixtures("short_ladders")
def test_levels_rise_until_the_policy_breaks_in_both_simulators():
    result = measure_robustness("catch", "gazebo", episodes=1)
    for sim in ("mujoco", "gazebo"):
        delay, payload = result["sims"][sim]["perturbations"].values()
        assert [(rung["level"], rung["success_rate"]) for rung in delay["levels"]] == [(0.01, 1), (0.9, 0)]
        assert (delay["breaks_at"], payload["breaks_at"]) == (0.9, None)
    assert [row[2:] for row in tables(result)[2].rows] == [
        ["0.01 (100.0%)", "0.9 (0.0%)"],
        ["1 (100.0%)", "no sensible level"],
    ]


@pytest.mark.usefixtures("short_ladders")
def test_an_installed_gazebo_checks_two_cases_unasked():
    gazebo = measure_robustness("reach", episodes=1)["sims"]["gazebo"]
    assert (gazebo["unperturbed"]["success_rate"], gazebo["combined"]["success_rate"]) == (1, 1)
    assert not gazebo["perturbations"]


def test_a_policy_that_never_succeeds_is_not_called_robust(tmp_path):
    result = measure_robustness("reach", "mujoco", episodes=4, max_steps=1, threshold=0.001)
    assert not result["sims"]["mujoco"]["perturbations"]
    write_report(tmp_path / "page.html", result)
    assert "never succeeds" in (tmp_path / "page.html").read_text()


def test_the_command_prints_one_object_and_writes_the_plots(tmp_path, capsys):
    from ur10_rl.cli import main

    page = tmp_path / "page.html"
    assert main(["robustness", "catch", "--sim", "mujoco", "--episodes", "4", "--json", "--report", str(page)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["sims"].keys() == {"mujoco"}
    assert result["sims"]["mujoco"]["perturbations"].keys() == robustness.LADDERS.keys()
    assert page.read_text().index("data:image/png") < page.read_text().index("<table")


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [("catch", {"hold": True}, "hold does not apply"), ("reach", {"throws": "hard"}, "not of reach")],
)
def test_an_option_of_the_other_task_is_refused(policy, options, message):
    with pytest.raises(ValueError, match=message):
        measure_robustness(policy, **options)
