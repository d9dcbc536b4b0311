"""Running a fixed set of trials. Results come back through Ray, so the nodes need no common folder."""

import time
from collections.abc import Callable, Iterator, Mapping

from rl_training.trials.folder import Json, Outcome, TrialFolder, as_json

RETRIES = 3
"""Of a trial whose process or node is lost. One that raises an error would only raise it again."""
POLL_SECONDS = 5
NO_CORES_SECONDS = 600
POLICY = "policy_file"
"""Under this key a trial's first row may hold the bytes of a policy, which the folder then keeps."""

Trial = Callable[[Json], list[Json]]


def unfinished(folder: TrialFolder, trials: Mapping[str, Json]) -> dict[str, Json]:
    """The trials that have not run yet, or have failed."""
    finished = folder.finished()
    for name, parameters in trials.items():
        if name in finished and (before := finished[name].parameters) != (now := as_json(parameters)):
            changed = ", ".join(key for key in before | now if before.get(key) != now.get(key))
            raise FileExistsError(f"{folder.path} holds trial {name} with other {changed}; choose another --out")
    return {name: parameters for name, parameters in trials.items() if name not in finished}


def run_trials(folder: TrialFolder, trial: Trial, trials: Mapping[str, Json]) -> Iterator[tuple[str, Outcome]]:
    """Starts them in order on the connected cluster, and stores and yields each as it ends."""
    import ray

    task = ray.remote(num_cpus=1, max_retries=RETRIES, scheduling_strategy="SPREAD")(_attempt)
    waiting = {task.remote(trial, parameters): name for name, parameters in trials.items()}
    check_cores = core_watch()
    while waiting:
        ready, _ = ray.wait(list(waiting), timeout=POLL_SECONDS)
        check_cores()
        for reference in ready:
            name = waiting.pop(reference)
            try:
                outcome, policy = ray.get(reference)
            except ray.exceptions.RayError as error:
                outcome, policy = Outcome(trials[name], error=describe(error)), None
            if policy:
                folder.write_policy(name, policy)
            folder.write(name, outcome)
            yield name, outcome


def core_watch() -> Callable[[], None]:
    """Ray would wait for ever on a cluster that has lost its last worker node. Call the result now and then."""
    import ray

    had_cores_at = time.monotonic()

    def check() -> None:
        nonlocal had_cores_at
        if ray.cluster_resources().get("CPU"):
            had_cores_at = time.monotonic()
        elif time.monotonic() - had_cores_at > NO_CORES_SECONDS:
            raise TimeoutError(f"the cluster has had no cores for {NO_CORES_SECONDS} s; add a node and run again")

    return check


def describe(error: BaseException) -> str:
    """One line, without the traceback that Ray wraps around a trial's own error."""
    cause = getattr(error, "cause", None) or error
    return f"{type(cause).__name__}: {' '.join(str(cause).split()):.300}"


def _attempt(trial: Trial, parameters: Json) -> tuple[Outcome, bytes | None]:
    began = time.process_time()
    rows = trial(as_json(parameters))
    policy = rows[0].pop(POLICY, None) if rows else None
    return Outcome(parameters, as_json(rows), time.process_time() - began), policy
