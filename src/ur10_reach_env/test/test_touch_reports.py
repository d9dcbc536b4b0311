"""What summaries, reports and `robustness` say of tasks that touch."""

import json

import numpy as np
import pytest

from rl_training.run import Run
from ur10_reach_env import Body, Goal, Task
from ur10_reach_env.envs.settings import ArmSettings, EnvSettings
from ur10_reach_env.judging import comparison_report, robustness, robustness_report
from ur10_reach_env.judging.comparison import compare, contenders
from ur10_reach_env.judging.evaluation import play, summarize
from ur10_reach_env.judging.robustness import Ladder, ladders_for, measure_robustness
from ur10_reach_env.judging.tables import overview
from ur10_reach_env.tasks.pick import Pick
from ur10_reach_env.training.learning import train_with
from ur10_reach_env.training.workflow import judge


class Drop(Task):
    """It has none of the metrics or settings of our tasks, and succeeds by itself."""

    bodies = (Body("marble", "sphere", 0.02, (0.9, 0.3, 0.1), "free"),)
    contacts = (("marble", "floor"),)
    episode_s = 0.4

    def goal(self, time):
        return Goal(np.tile((0.9, 0.3, 0.02), (len(time), 1)), body="marble")

    def success(self, now):
        return now.distance < 0.01


class EasyPick(Pick):
    episode_s = 0.1

    def success(self, now):
        return now.body.position[:, 2] > 0


def test_the_summary_counts_failures_by_stage_and_episodes_over_the_force_limit():
    settings = EnvSettings.parse({"task": "pick", "max_steps": 1, "max_force": 50})
    table = play(lambda seen: np.zeros((len(seen), 5)), settings, 4)
    table |= {"stage": np.array([3, 1, 1, 2]), "peak_force": np.array([10, 20, 30, 60.0])}
    table["is_success"][0] = True
    summary = json.loads(json.dumps(summarize(table, settings)))
    assert summary["failures_by_stage"] == {"reaching": 0, "grasping": 2, "carrying": 1, "holding still": 0}
    assert (summary["peak_force"]["median"], summary["over_force_rate"], summary["metrics"]) == (25, 0.25, {})
    rows = dict(overview([summary]).rows)
    assert rows["failures at grasping"] == "2" and rows["over 50 N"].startswith("25.00%")


def test_a_comparison_shows_stages_forces_and_success_by_object(tmp_path):
    entries = contenders(["random", "random"], task="stack", max_steps=2)
    comparison_report.write_report(tmp_path / "page.html", entries, *compare(entries, 4), 0)
    page = (tmp_path / "page.html").read_text()
    assert all(words in page for words in ("The stage that", "peak force exceeds", "Success in groups", "from above."))


def test_the_report_of_a_task_without_those_metrics_has_forces_noise_and_delay(tmp_path):
    budget = {"steps": 64, "num_envs": 4, "n_steps": 64, "batch_size": 32, "evaluations": 1, "eval_episodes": 2}
    run = train_with({"task": Drop, "final_episodes": 4, **budget}, Run(tmp_path / "run"), False, lambda _: None)
    judge(run, ArmSettings(), Drop)
    page, summary = run.report.read_text(), run.read_evaluation()["mujoco"]
    assert "peak force exceeds" in page and "Noise and delay" in page
    assert "The stage that" not in page and "Success in groups" not in page
    assert "peak_force" in summary and not summary.keys() & {"failures_by_stage", "over_force_rate"}


def test_ladders_begin_beyond_the_task_and_leave_out_what_has_no_effect():
    stack = ladders_for(EnvSettings.parse({"task": "stack", "delay": 0.2, "object_mass": (0.005, 1)}))
    assert (stack["delay"].levels[0], stack["heavy_object"].levels[0]) == (0.3, 2)
    assert "slippery_object" in stack and not stack.keys() & {"light_object", "target_noise"}
    own = ladders_for(EnvSettings.parse({"task": Drop}))
    assert {"object_noise", "target_noise"} <= own.keys() and "heavy_object" not in own
    assert "object_noise" not in ladders_for(EnvSettings.parse({"task": "reach"}))


@pytest.mark.parametrize("task", ["push", "stack"])
def test_every_level_is_a_valid_setting(task):
    settings = EnvSettings.parse({"task": task})
    for ladder in ladders_for(settings).values():
        for level in ladder.levels:
            assert settings.replace(**{ladder.setting: level}) != settings


def test_a_refused_level_and_the_nominal_case_are_told_as_such(monkeypatch, tmp_path):
    monkeypatch.setattr(robustness, "LADDERS", {})
    monkeypatch.setattr(robustness, "TOUCH_LADDERS", {"heavy_object": Ladder("object_mass", "kg", (1, 3, 5))})
    result = measure_robustness("random", "mujoco", 2, task=EasyPick, robot="ur3e")
    overview, limits = robustness_report.tables(result)
    assert overview.rows[1][0] == "nominal" and limits.rows == [["heavy_object", "kg", "1 (100.0%)", "3 is refused"]]
    assert result["combined"]["delay"] > result["nominal"]["delay"][0] == 0.06
    robustness_report.write_report(tmp_path / "page.html", result)
    page = (tmp_path / "page.html").read_text()
    assert "cannot carry an object of 3 kg" in page and "unperturbed" not in page
