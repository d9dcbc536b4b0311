"""A `--config` file. One file serves every command: each takes the keys that concern it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_origin

from rl_base.names import NAMES_OR_FILES, name_or_file
from rl_base.settings import unknown
from rl_training.run import read_config
from ur10_reach_env.envs.migration import renamed
from ur10_reach_env.envs.settings import PARTS as ENV_PARTS
from ur10_reach_env.envs.settings import with_mounting_height
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.mdp.settings import overlaid
from ur10_reach_env.tasks.registry import TRIALS, find_task
from ur10_reach_env.training.recipes import PARTS, flattened, of_training_alone, training_keys

OF_THE_GUARD = set(RealArmSettings.model_fields)
CHOICES = {
    key
    for part in (*ENV_PARTS, *PARTS)
    for key, field in part.model_fields.items()
    if get_origin(field.annotation) is Literal
}


def with_config(config: Path | None, given: Mapping[str, Any], training: bool = False) -> dict[str, Any]:
    """The file's settings, overridden by those given. A file for another task is refused."""
    given = in_lower_case(given)
    if config is None:
        return given
    stated = stated_in(config, given.get("task"))
    if Path(str(stated.get("task", ""))).name not in ("", Path(given.get("task", stated.get("task", ""))).name):
        raise ValueError(f"{config} is for the task '{stated['task']}', not '{given['task']}'")
    values = stated | dict(given)
    others = {"policy"} | (set() if values.get("sim") == "ros_control" else OF_THE_GUARD)
    others |= set() if training else of_training_alone(values)
    return overlaid({key: value for key, value in stated.items() if key not in others}, with_mounting_height(given))


def stated_in(config: Path, task: str | None = None, others: Iterable[str] = ()) -> dict[str, Any]:
    """All of its settings, with the files that it names taken to lie beside it.

    It may hold any setting of an environment, a training or the `task`, a node's `policy`, and `others`.
    """
    if not (stated := flattened(with_mounting_height(renamed(read_config(config))))):
        raise ValueError(f"{config} is empty")
    if isinstance(stated.get("init"), str) and (beside := config.parent / Path(stated["init"]).expanduser()).exists():
        stated["init"] = str(beside)
    if isinstance(stated.get("kinematics"), str):
        stated["kinematics"] = str(config.parent / Path(stated["kinematics"]).expanduser())
    stated = in_lower_case(stated)
    tasks = find_task(task or stated.get("task", "reach")), *TRIALS.values()
    parts = *ENV_PARTS, *(each.Settings for each in tasks)
    known = {"policy", *others, *training_keys(tasks[0]), *(key for part in parts for key in part.model_fields)}
    for key in stated:
        if key not in known:
            raise ValueError(f"{config}: {unknown('setting', key, known)}")
    return stated


def in_lower_case(values: Mapping[str, Any]) -> dict[str, Any]:
    """People write UR10e and PPO."""
    texts = {key: value for key, value in values.items() if isinstance(value, str)}
    choices = {key: text.lower() for key, text in texts.items() if key in CHOICES}
    return dict(values) | choices | {key: name_or_file(text) for key, text in texts.items() if key in NAMES_OR_FILES}
