import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ball_trajectory.scenarios import load_scenario
from ur10_rl.commands import calibrate, predict, throws

HARD = load_scenario("hard").throws(3, seed=41)
EPOCH = 1.8e9
RECORDINGS = Path(__file__).parents[4] / "shared/recordings"
CASES = RECORDINGS.with_name("cases")
recorded = pytest.mark.skipif(not RECORDINGS.exists(), reason="the trackers' recordings are not beside the checkout")


@pytest.fixture
def flights(tmp_path):
    paths = [str(tmp_path / f"{number}.csv") for number in range(len(HARD))]
    for path, samples in zip(paths, HARD.samples, strict=True):
        np.savetxt(path, np.column_stack([EPOCH + HARD.sample_times, samples]), delimiter=",", header="time,x,y,z")
    return paths


@pytest.fixture
def run(capsys):
    def run(command, *args):
        command.main([*map(str, args), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(("predictor", "tolerance"), [("filter", 0.02), ("polyfit", 0.08)])
def test_predict_gives_the_intercept_on_the_files_clock(run, flights, predictor, tolerance):
    result = run(predict, flights[0], "--samples", 60, "--predictor", predictor)
    assert [result["x"], result["y"]] == pytest.approx(HARD.intercept[0, :2], abs=tolerance)
    assert result["time"] - EPOCH == pytest.approx(HARD.arrival_time[0], abs=0.01)
    assert (result["samples"], result["in_reach"]) == (60, True)


def test_the_throws_of_one_recording_are_listed_picked_calibrated_and_saved(run, tmp_path):
    path = tmp_path / "session.csv"
    rows = [np.column_stack([3 * number + HARD.sample_times, each]) for number, each in enumerate(HARD.samples)]
    np.savetxt(path, np.vstack(rows), delimiter=",", header="time,x,y,z")
    listed = run(predict, path)["throws"]
    np.testing.assert_allclose([[each["x"], each["y"]] for each in listed], HARD.intercept[:, :2], atol=0.005)
    assert run(predict, path, "--throw", 2) == pytest.approx(listed[1])
    with pytest.raises(ValueError, match="from 1 to 3"):
        run(predict, path, "--throw", 4)
    assert run(calibrate, path, "--out", tmp_path / "calibration.json")["flights"] == 3
    assert run(throws, path, "--episodes", 50, "--out", tmp_path / "set.npz")["episodes"] == 3


@recorded
@pytest.mark.parametrize(
    "command",
    [
        *(
            "motive.csv",
            "nexus.csv",
            "qualisys.tsv",
            "rostopic.csv",
            "transforms.bag",
            "ros2_bag",
            "zeros_when_lost.csv",
        ),
        "bagpy.csv --columns Time point.x point.y point.z",
        "pose_log.txt --columns timestamp tx ty tz",
        "many_throws.csv --throw 1",
    ],
)
def test_each_trackers_recording_gives_its_landing(run, command):
    name, *options = command.split()
    result = run(predict, RECORDINGS / name, *options, "--predictor", "polyfit")
    assert [result["x"], result["y"], result["time"] % 1] == pytest.approx([0.7, 0.2, 0.8], abs=1e-4)


@recorded
@pytest.mark.parametrize(("name", "x", "y"), [("table_tennis", 0.059, 0.423), ("table_tennis_bounce", 0.126, 0.614)])
def test_a_table_tennis_ball_lands_within_its_uncertainty(run, name, x, y):
    result = run(predict, RECORDINGS / f"{name}.csv", "--samples", 30)
    assert np.hypot(result["x"] - x, result["y"] - y) < 3 * result["uncertainty"] < 0.15


@recorded
@pytest.mark.parametrize("options", ["", "--body Ball", "--columns 2 6 7 8 --unit mm"])
def test_a_trc_file_gives_its_landing(run, options):
    result = run(predict, CASES / "throw.trc", *options.split(), "--predictor", "polyfit")
    assert [result["x"], result["y"], result["time"]] == pytest.approx([0.693, 0.234, 0.887], abs=5e-4)
    assert result["body"] == (None if "columns" in options else "Ball")


@recorded
def test_a_carried_marker_and_a_dribbled_ball_are_not_in_free_flight(run, tmp_path):
    with pytest.raises(ValueError, match="not in free flight"):
        run(predict, CASES / "carried.csv")
    with pytest.raises(ValueError, match="not in free flight"):
        run(calibrate, CASES / "dribble.csv", "--out", tmp_path / "calibration.json")
    assert not any(tmp_path.iterdir())


def test_predict_names_a_plane_that_the_ball_never_crosses(run, flights):
    with pytest.raises(ValueError, match="never crosses the plane z = 5"):
        run(predict, flights[0], "--plane-z", 5)


def test_predict_imports_nothing_heavy(flights):
    code = "import sys; from ur10_rl.commands import predict; predict.main(sys.argv[1:]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, flights[0]], text=True, timeout=60).split()
    assert {"numpy", "scipy", "torch", "mujoco", "rospy", "pydantic", "typeguard", "c3d"} & set(imported) == {"numpy"}


def test_predict_uses_what_calibrate_writes(run, flights, tmp_path):
    out = tmp_path / "calibration.json"
    assert run(calibrate, *flights, "--out", out)["acceleration"] == pytest.approx([0, 0, -9.8], abs=0.15)
    assert run(predict, flights[0], "--samples", 20, "--calibration", out) != run(predict, flights[0], "--samples", 20)


def test_calibrate_never_overwrites_a_recording(run, flights):
    with pytest.raises(ValueError, match="names a recording"):
        run(calibrate, "--out", *flights)
    with pytest.raises(ValueError, match="names a recording"):
        run(calibrate, *flights, "--out", Path(flights[0]).with_suffix(".c3d"))


def test_throws_writes_a_set_that_replays(run, tmp_path):
    assert run(throws, "hard", "--episodes", 3, "--seed", 41, "--out", tmp_path / "set.npz")["episodes"] == 3
    np.testing.assert_array_equal(load_scenario(tmp_path / "set.npz").throws(3).samples, HARD.samples)
