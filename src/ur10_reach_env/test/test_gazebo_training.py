import json

import psutil

from ur10_reach_env.training.workflow import train_and_judge

BRIEF = {"task": "reach", "steps": 600, "max_steps": 20, "final_episodes": 20, "eval_episodes": 2, "evaluations": 3}


def results(folder):
    return json.loads((folder / "evaluation.json").read_text())


def test_training_on_mujoco_ends_with_a_check_in_gazebo(tmp_path, capsys):
    train_and_judge(BRIEF, tmp_path)
    assert {sim: summary["episodes"] for sim, summary in results(tmp_path).items()} == {"mujoco": 20, "gazebo": 2}
    assert ["mujoco", "gazebo"] in [line.split() for line in capsys.readouterr().out.splitlines()]


def test_a_failed_check_does_not_lose_the_report(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("ur10_reach_env.arms.gazebo.describe_world", lambda *_: "<sdf/>")
    train_and_judge(BRIEF, tmp_path)
    assert "The check in Gazebo failed" in caplog.text
    assert list(results(tmp_path)) == ["mujoco"]
    assert (tmp_path / "report.html").exists()


def test_training_goes_on_when_gazebo_dies(tmp_path, caplog):
    before, killed = set(psutil.Process().children(recursive=True)), []

    def kill_one(progress):
        if 0 < progress.steps < progress.total_steps and not killed:
            ours = set(psutil.Process().children(recursive=True)) - before
            killed.append(next(process for process in ours if process.name() == "gzserver"))
            killed[0].kill()

    train_and_judge(BRIEF | {"sim": "gazebo"}, tmp_path, listener=kill_one)
    assert caplog.text.count("dropping its episode") == 1
    assert list(results(tmp_path)) == ["gazebo"]
