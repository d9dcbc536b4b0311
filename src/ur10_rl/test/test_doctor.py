from gazebo_lockstep import Installation
from ur10_rl.cli import main


def test_it_starts_gazebo_to_see_that_it_works(capsys):
    assert main(["doctor"]) == 0
    assert "starts and loads the UR10" in capsys.readouterr().out


def test_what_is_missing_comes_with_its_command(monkeypatch, capsys):
    monkeypatch.setattr("ur10_rl.commands.doctor.find_installation", lambda: Installation(None, None))
    monkeypatch.delenv("CMAKE_PREFIX_PATH", raising=False)
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    assert "To mend Gazebo 11, gazebo_lockstep: make setup" in output
    assert "To mend workspace: source catkin_ws/devel/setup.bash" in output


def test_it_fails_when_training_cannot_run(monkeypatch, capsys):
    monkeypatch.setattr("importlib.metadata.requires", lambda _: ["not-installed>=1"])
    assert main(["doctor"]) == 1
    assert "training cannot run without not-installed" in capsys.readouterr().err
