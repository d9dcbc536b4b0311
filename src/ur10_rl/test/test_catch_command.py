import json

import numpy as np
import pytest

from ball_trajectory.scenarios import load_scenario
from ur10_rl.cli import main


def test_it_prints_one_object_and_writes_the_report(tmp_path, capsys):
    report = tmp_path / "catch.html"
    assert main(["catch", "--episodes", "20", "--catch-radius", "0.08", "--json", "--report", str(report)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["episodes"], result["catch_rate"], result["collision_rate"]) == (20, 1, 0)
    assert (result["catch_ci"], result["catch_radius"]) == ([pytest.approx(0.025 ** (1 / 20)), 1], 0.08)
    assert all(f"figure 4.{number}" in report.read_text() for number in (34, 35, 36, 37))
    assert report.read_text().index("<img") < report.read_text().index("<table")


@pytest.mark.parametrize(("shift", "outcome"), [(0, "caught"), (3, "out of reach")])
def test_it_replays_a_recorded_flight(tmp_path, capsys, shift, outcome):
    throw, file = load_scenario("hard").throws(1, seed=2), tmp_path / "flight.csv"
    rows = np.column_stack([throw.sample_times + 1.7e9, throw.samples[0] + (shift, 0, 0)])
    np.savetxt(file, rows, delimiter=",", header="time,x,y,z", comments="")
    assert main(["catch", "--throws", str(file), "--report", str(tmp_path / "catch.html")]) == 0
    assert f"Throw 0: {outcome}," in (tmp_path / "catch.html").read_text()
    assert outcome in capsys.readouterr().out
    assert main(["catch", "--throws", str(file), "--robot-position", str(shift), "0", "0", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["episodes"], result["catch_ci"]) == (1, [pytest.approx(0.025), 1])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["reach"], "trained for 'reach'"),
        (["--episodes", "0"], "episodes"),
        (["--seed", "-1"], "seed"),
        (["--catch-radius", "10"], "catch_radius"),
        (["--throws", "nowhere.npz"], "nowhere.npz"),
    ],
)
def test_bad_input_gets_one_line(capsys, args, message):
    assert main(["catch", *args]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
