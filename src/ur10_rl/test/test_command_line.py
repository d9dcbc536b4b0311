import importlib
import json
import re
import shlex

import pytest

from ur10_rl.cli import COMMANDS, main
from ur10_rl.options import sections
from ur10_rl.training_options import ASIDE


@pytest.fixture
def trained(monkeypatch):
    """The settings with which a command line would train."""
    calls = []
    monkeypatch.setattr("ur10_rl.commands.train.train_and_judge", lambda settings, *_: calls.append(settings))
    return lambda line: main(["train", *shlex.split(line)]) or calls.pop()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    assert main(["help", name]) == 0
    short = capsys.readouterr().out
    assert main([name, "--help-all"]) == 0
    flags = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert short.startswith(f"usage: ur10-rl {name}")
    assert flags - set(re.findall(r"--[\w-]+", short)) <= {f"--{each.replace('_', '-')}" for each in ASIDE.rare}


@pytest.mark.parametrize("name", ["train", "evaluate", "catch", "robustness", "export"])
def test_the_two_examples_in_the_help_use_options_that_exist(name, capsys):
    examples = sections(getattr(importlib.import_module(f"ur10_rl.commands.{name}"), name))["Examples"]
    main([name, "-h"])
    text = capsys.readouterr().out
    assert len(examples.splitlines()) >= 2 and examples in text
    assert set(re.findall(r"--[\w-]+", examples)) <= set(re.findall(r"--[\w-]+", text.replace(examples, "")))


def test_train_shows_the_common_options_first_with_each_tasks_default(capsys):
    main(["train", "-h"])
    text = " ".join(capsys.readouterr().out.split())
    assert text.index("--steps") < text.index("--robot") < text.index("--gamma") < text.index("--gui")
    assert "(default: 12.5 for reach; 30 for reach-eval, catch" in text


@pytest.mark.parametrize("name", ["train", "tune"])
def test_a_training_keeps_internals_the_guard_and_the_readers_out_of_the_way(name, capsys):
    def shown(*args):
        main(list(args))
        return set(re.findall(r"--[\w-]+", "".join(capsys.readouterr())))

    others = {"--max-tool-speed", "--controller-topic", "--columns", "--robot-yaw", "--surrogate"}
    assert not (others | {"--train-retry", "--bound-penalty"}) & shown(name, "--help")
    assert {"--train-retry", "--bound-penalty"} == (others | {"--train-retry", "--bound-penalty"}) & shown(
        name, "--help-all"
    )
    assert not others & shown(name, "reach", "--max-tool-sped", "1")
    assert others <= shown("evaluate", "--help-all")


def test_a_training_still_takes_what_its_help_leaves_out(trained):
    settings = trained("cup --sim ros_control --max-tool-speed 0.1 --unit mm --base-height 1 --train-retry 0.5")
    assert settings.items() >= {"max_tool_speed": 0.1, "unit": "mm", "base_height": 1, "train_retry": 0.5}.items()


def test_values_are_read_as_people_type_them(trained):
    line = "POSE --robot UR5e --algo=PPO --init Pose --max_steps 1e3 --no-hold --boxes -1e-1 2 3 4 5 6 --delay 0 .1"
    assert trained(line) == {
        "task": "pose",
        "robot": "ur5e",
        "algo": "ppo",
        "init": "pose",
        "max_steps": 1000,
        "hold": False,
        "boxes": ((-0.1, 2, 3, 4, 5, 6),),
        "delay": (0, 0.1),
    }


def test_a_config_takes_any_case_too_and_a_file_keeps_its_own(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab/First").mkdir(parents=True)
    (tmp_path / "lab/cell.yaml").write_text("task: Reach\nrobot: UR10e\npreset: Published\ninit: First\n")
    expected = {"task": "reach", "robot": "ur10e", "preset": "published", "init": "lab/First"}
    assert trained("reach --config lab/cell.yaml") == expected
    assert trained("My_Task.py")["task"] == "My_Task.py"


def test_shipped_names_and_commands_take_any_case(capsys):
    assert main(["Evaluate", "REACH", "--episodes", "1", "--max-steps", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["task"] == "reach"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train", "required: TASK"),
        ("train reach --gama 0.9", "unknown option '--gama'; did you mean '--gamma'?"),
        ("train reach --gravity 3", "unknown option '--gravity'; see ur10-rl train --help"),
        ("train reach --algo dqn", "--algo: invalid choice: 'dqn'"),
        ("train reach --steps 1.5", "--steps: invalid integer value"),
        ("train reach --tool-offset 0.1", "--tool-offset: expected 3 arguments"),
        ("train reach --boxes 1 2", "--boxes takes its numbers in groups of 6"),
        ("train reach pose", "unexpected argument 'pose'"),
        ("export reach", "required: --out"),
    ],
)
def test_a_wrong_argument_gets_one_line_like_any_other_error(line, message, capsys):
    assert main(line.split()) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert error.startswith("ur10-rl: ") and message in error


def test_export_writes_its_file_and_overwrites_no_policy(tmp_path, capsys):
    assert main(["export", "catch", "--out", str(tmp_path / "catch.onnx")]) == 0
    assert "No guard" in capsys.readouterr().out and (tmp_path / "catch.onnx").exists()
    assert main(["export", "catch", "--out", str(tmp_path / "policy.npz")]) == 1


@pytest.mark.parametrize("line", ["catch --report", "robustness reach --report", "report reach ik --out"])
def test_a_report_replaces_no_other_kind_of_file(line, tmp_path, capsys):
    (policy := tmp_path / "policy.npz").write_text("mine")
    assert main([*line.split(), str(policy)]) == 1
    assert policy.read_text() == "mine" and "would replace" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "evaluate reach --episodes 1 --max-steps 2",
        "catch --episodes 1",
        "robustness reach --episodes 1 --threshold 0.001",
        "export reach --out reach.onnx",
        "serve --port 0",
        "manager --port 0",
    ],
)
def test_one_file_serves_every_command_and_a_wrong_key_in_it_is_named(line, tmp_path, monkeypatch, capsys):
    for server in ("serve", "manager"):
        monkeypatch.setattr(f"ur10_rl.commands.{server}.wait_for_signal", print)
    monkeypatch.chdir(tmp_path)
    lab = "format: 1\nrobot: UR10\nbase_height: 1\nsim: MuJoCo\n"
    lab += "policy: mine\nmax_tool_speed: 0.1\nseed: 3\nmax_steps: 2\n"
    (tmp_path / "lab.yaml").write_text(lab)
    assert main([*line.split(), "--config", "lab.yaml"]) == 0
    (tmp_path / "lab.yaml").write_text(lab + "episodes: 3\n")
    assert main([*line.split(), "--config", "lab.yaml"]) == 1
    assert "lab.yaml: unknown setting 'episodes'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("list", "unknown command 'list'; choose from train, evaluate, "),
        ("evaluate reach --payload 1 2 3", "payload: should have at most 2 items, not 3\n"),
    ],
)
def test_an_error_says_what_would_do(line, message, capsys):
    assert main(line.split()) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "line", ["train reach --robot UR18", "evaluate reach --robot ur8-long", "serve --ur-model ur18"]
)
def test_a_model_without_a_file_is_named_as_not_supported_yet(line, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(line.split())
    assert "is not supported yet" in capsys.readouterr().err
