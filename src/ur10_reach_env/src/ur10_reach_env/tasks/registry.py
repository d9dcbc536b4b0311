"""Finds a task: one of ours by its name, or the user's in a file or a module."""

import hashlib
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from rl_base.settings import unknown
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.tasks.avoid import Avoid
from ur10_reach_env.tasks.catch import Catch
from ur10_reach_env.tasks.cup import CupCatch
from ur10_reach_env.tasks.pick import Pick
from ur10_reach_env.tasks.pose import Pose
from ur10_reach_env.tasks.push import Push
from ur10_reach_env.tasks.reach import Reach, ReachEval
from ur10_reach_env.tasks.stack import Stack
from ur10_reach_env.tasks.thrown import Thrown

TASKS: dict[str, type[Task]] = {
    "reach": Reach,
    "reach-eval": ReachEval,
    "catch": Catch,
    "pose": Pose,
    "avoid": Avoid,
    "cup": CupCatch,
    "push": Push,
    "pick": Pick,
    "stack": Stack,
}
TRIALS: dict[type[Task], type[Task]] = {Catch: Thrown}
"""What `mode="evaluation"` puts in the place of a task that is not judged as it is trained."""
ENVIRONMENTS = {
    "reach": "UR10Reach-v0",
    "reach-eval": "UR10ReachEval-v0",
    "catch": "UR10BallCatch-v0",
    "pose": "UR10Pose-v0",
    "avoid": "UR10Avoid-v0",
    "cup": "UR10CupCatch-v0",
    "push": "UR10Push-v0",
    "pick": "UR10Pick-v0",
    "stack": "UR10Stack-v0",
}
OWN_ENVIRONMENT = "UR10Task-v0"
"""Takes `task`."""

_loaded: dict[str, type[Task]] = {}


def find_task(name: str | Path | type) -> type[Task]:
    if isinstance(name, type):
        found: object = name
    elif (name := str(name)) in TASKS:
        return TASKS[name]
    elif name.endswith(".py"):
        return _from_file(Path(name).expanduser().resolve())
    elif ":" in name:
        with blaming(name):
            found = pkgutil.resolve_name(name)
    else:
        raise unknown("task", name, TASKS)
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise ValueError(f"{name} is no subclass of ur10_reach_env.Task")
    return found


def name_of(task: type[Task]) -> str:
    """What a policy file calls it: nothing that could be imported."""
    return next((name for name, known in TASKS.items() if task in (known, TRIALS.get(known))), task.__name__)


def _from_file(path: Path) -> type[Task]:
    if not path.is_file():
        raise FileNotFoundError(f"the task file {path} does not exist")
    source = path.read_bytes()
    key = f"own_task_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"  # The same in every process, for pickle.
    if key not in _loaded:
        spec = spec_from_file_location(key, path)
        assert spec
        module = sys.modules[key] = module_from_spec(spec)
        if str(path.parent) not in sys.path:  # It may import its neighbours, as a script may.
            sys.path.append(str(path.parent))
        with blaming(str(path)):
            exec(compile(source, path, "exec"), vars(module))
        own = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == spec.name]
        tasks = [each for each in own if issubclass(each, Task) and not set(each.__subclasses__()) & set(own)]
        if len(tasks) != 1:
            raise ValueError(f"{path} must define one subclass of ur10_reach_env.Task, not {len(tasks)}")
        _loaded[key] = tasks[0]
    return _loaded[key]


@contextmanager
def blaming(task: str) -> Iterator[None]:
    """Turns whatever the user's code raises into one line that says where."""
    try:
        yield
    except Exception as error:
        ours = str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<"
        frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(ours)]
        where = f", line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
        kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
        hint = "; is it installed, or on PYTHONPATH?" if isinstance(error, ModuleNotFoundError) else ""
        raise ValueError(f"the task {task}{where}: {kind}{' '.join(str(error).split()):.300}{hint}") from error
