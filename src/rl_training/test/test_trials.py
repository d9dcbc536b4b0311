"""Trials on a real Ray: one instance on this machine, and a cluster of two nodes."""

import csv
import json
import os
import socket
import sys
import time
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_training.trials import runner
from rl_training.trials.cluster import NETWORKED, Cluster
from rl_training.trials.folder import Outcome, TrialFolder
from rl_training.trials.runner import run_trials, unfinished
from rl_training.trials.space import Interval, propose

IDENTITY = {"study": "squares", "budget": "quick"}


@pytest.fixture
def folder(tmp_path):
    return TrialFolder(tmp_path / "study")


class TestOnThisMachine:
    """The functions that run as trials are local ones, as a worker cannot import this module."""

    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def instance():
        with Cluster(workers=1).connected():
            yield

    def test_a_failed_trial_is_kept_as_failed_and_only_it_is_repeated(self, folder):
        def inverse(parameters):
            return [{"y": 1 / parameters["x"]}]

        trials = {"a": {"x": 2}, "b": {"x": 0}, "c": {"x": 4}}
        ended = dict(run_trials(folder, inverse, trials))
        assert folder.outcomes() == ended
        assert [ended[name].rows for name in trials] == [[{"y": 0.5}], [], [{"y": 0.25}]]
        assert ended["b"].error == "ZeroDivisionError: division by zero"
        assert unfinished(folder, trials) == {"b": {"x": 0}}

    def test_a_trial_whose_process_dies_runs_again(self, folder, tmp_path):
        def dies_once(parameters):
            if not (mark := Path(parameters["mark"])).exists():
                mark.touch()
                os._exit(1)
            return [{"survived": True}]

        ((_, outcome),) = run_trials(folder, dies_once, {"a": {"mark": str(tmp_path / "died")}})
        assert outcome.rows == [{"survived": True}]

    def test_ray_keeps_to_loopback_and_starts_no_api_server(self, folder):
        list(run_trials(folder, lambda _: [], {"a": {}}))
        addresses, commands = [], []
        for process in psutil.Process().children(recursive=True):
            try:
                commands.append(" ".join(process.cmdline()))
                addresses += [end.ip for each in process.net_connections() for end in (each.laddr, each.raddr) if end]
            except psutil.NoSuchProcess:
                continue
        assert any("gcs_server" in command for command in commands) and addresses
        assert all(ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses)
        assert not any("dashboard.py" in command for command in commands)

    def test_ray_asks_for_a_token(self):
        from ray._raylet import AuthenticationMode, get_authentication_mode

        assert get_authentication_mode() == AuthenticationMode.TOKEN

    def test_a_search_stops_poor_trials_survives_a_failure_and_resumes(self, folder):
        from rl_training.trials.search import Search

        def objective(point, report):
            for _ in range(4):
                report({"score": 1 / point["x"]})

        def run(known, choices, trials):
            ran = []
            Search(folder, {"x": choices}, known, trials, grace=2).run(objective, 1, lambda name, _: ran.append(name))
            return ran

        assert run({"x": 0}, [1], trials=4) == ["trial-000", "trial-001", "trial-002", "trial-003"]
        assert folder.outcomes()["trial-000"].error == "ZeroDivisionError: division by zero"
        assert [len(outcome.rows) for outcome in folder.finished().values()] == [4, 4, 4]

        assert run({"x": 0.5}, [100], trials=5) == ["trial-000", "trial-004"]
        lengths = [len(outcome.rows) for outcome in folder.finished().values()]
        assert lengths == [4, 4, 4, 4, 2], "the last lies below the median of the trials from before the resume"

    def test_a_cluster_without_cores_is_not_waited_for_without_end(self, monkeypatch):
        monkeypatch.setattr(runner, "NO_CORES_SECONDS", 0)
        check = runner.core_watch()
        check()
        monkeypatch.setattr("ray.cluster_resources", dict)
        time.sleep(0.01)
        with pytest.raises(TimeoutError, match="no cores"):
            check()


def test_a_missing_ray_names_the_extra(monkeypatch):
    monkeypatch.setattr("rl_training.trials.cluster.find_spec", lambda name: None)
    with pytest.raises(OSError, match=r"pip install .*\[tune\]"), Cluster().connected():
        pass


def test_a_ray_that_was_imported_for_the_network_is_not_started(monkeypatch):
    monkeypatch.setattr("rl_training.trials.cluster.find_spec", lambda name: True)
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delenv(NETWORKED, raising=False)
    with pytest.raises(OSError, match=f"set {NETWORKED}=0"), Cluster().connected():
        pass


def test_an_address_where_nothing_listens_is_told_at_once():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        cluster = Cluster(ray_address=f"127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ConnectionError, match="no Ray cluster answers"), cluster.connected():
            pass


@pytest.mark.parametrize("address", ["auto", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "ray://127.0.0.1:1"])
def test_an_address_must_be_host_and_port(address):
    with pytest.raises(ValueError, match="host:port"), Cluster(ray_address=address).connected():
        pass


def test_a_folder_refuses_another_budget_other_parameters_and_a_second_process(folder):
    with folder.claimed(IDENTITY):
        folder.write_plan(IDENTITY)
        folder.write("a", Outcome({"x": [1, 2]}, [{"y": 1}]))
        with pytest.raises(FileExistsError, match="is running"), folder.claimed(IDENTITY):
            pass
    with pytest.raises(FileExistsError, match="budget quick, not full"), folder.claimed(IDENTITY | {"budget": "full"}):
        pass
    assert unfinished(folder, {"a": {"x": (1, 2)}, "b": {}}) == {"b": {}}
    with pytest.raises(FileExistsError, match="trial a with other x"):
        unfinished(folder, {"a": {"x": [1, 3]}})


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(FileExistsError, match="other files"), TrialFolder(tmp_path).claimed(IDENTITY):
        pass


@pytest.mark.parametrize(("text", "message"), [('{"format": 2}', "newer"), ('{"form', "damaged"), ("[1]", "damaged")])
def test_a_newer_or_damaged_file_is_refused_by_name(folder, text, message):
    folder.write("a", Outcome({}))
    (folder.path / "trials" / "a.json").write_text(text)
    with pytest.raises(ValueError, match=rf"a\.json.*{message}"):
        folder.outcomes()


def test_results_keep_numbers_and_curves_and_turn_formulas_into_text(folder):
    folder.write_results([{"name": "=1+1", "value": -1.5}, {"name": "@x", "-curve": [1, None]}])
    with folder.results.open(newline="") as file:
        header, first, second = csv.reader(file)
    assert (header, first, second[:2]) == (["name", "value", "'-curve"], ["'=1+1", "-1.5", ""], ["'@x", ""])
    assert json.loads(second[2]) == [1, None]


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 1000), st.integers(0, 8))
def test_proposals_lie_in_the_space_even_if_the_known_point_does_not(seed, earlier):
    space = {"net": [[8], [8, 8]], "rate": Interval(low=1e-4, high=1e-2, log=True), "size": Interval(low=2, high=9)}
    known = {"net": [64], "rate": 0.5, "size": 100}
    scored = [(known, 0.0)] + [({"net": [8], "rate": 1e-3, "size": 2 + n % 7}, float(n)) for n in range(earlier)]
    point = propose(space, known, scored, seed)
    assert point["net"] in space["net"] and 1e-4 <= point["rate"] <= 1e-2
    assert isinstance(point["size"], int) and 2 <= point["size"] <= 9


def test_proposals_gather_where_scores_were_high():
    scored = [({"x": x / 20}, -abs(x / 20 - 0.8)) for x in range(21)]
    proposed = [propose({"x": Interval(low=0, high=1)}, {"x": 0.0}, scored, seed)["x"] for seed in range(8)]
    assert all(abs(x - 0.8) < 0.2 for x in proposed)


def test_no_point_is_proposed_twice_while_there_are_others():
    space, known = {"a": [0, 1, 2, 3], "b": [[8], [16], [32], [64]]}, {"a": 0, "b": [8]}
    scored = []
    for seed in range(1, 13):
        point = propose(space, known, scored, seed, running=[known])
        scored.append((point, point["a"] + point["b"][0]))
    assert len({str(point) for point, _ in scored} - {str(known)}) == 12
