"""A training's settings: the preset's, then the task's, then the user's.

The episodes that it learns from differ from those that it is judged on by one overlay of the task's settings,
`in_training`. As an option and in a run's config, its entry X is written train_X. One that is None changes nothing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import Field, create_model

from rl_base.settings import Settings
from rl_training.learners import LEARNERS, Algo, LearnerSettings
from ur10_reach_env.arms.perturbations import Perturbations
from ur10_reach_env.envs.settings import EnvSettings, refuse_unknown, with_mounting_height
from ur10_reach_env.mdp.interface import terms_of
from ur10_reach_env.mdp.observations import target_motion
from ur10_reach_env.mdp.settings import INTERFACE, overlaid
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import is_ours
from ur10_reach_env.tasks.avoid import Avoid
from ur10_reach_env.tasks.cup import CupCatch
from ur10_reach_env.tasks.registry import find_task
from ur10_reach_env.training import presets

IN_TRAINING = "in_training"


class Procedure(Settings):
    algo: Algo = "td3"
    """The learning algorithm."""
    init: str | None = None
    """A policy whose weights the training starts from: a run folder, a policy file or a shipped name."""
    final_episodes: int = Field(2000, ge=1, le=1_000_000)
    """Episodes in the evaluation at the end."""


def _option(name: str) -> Any:
    kind: Any = (Avoid.Settings.model_fields | CupCatch.Settings.model_fields)[name].annotation
    return kind | None, Field(None, description=f"The {name} in training.")


_OPTIONS = ["action_cycle_rate", "threshold", "angle_threshold", "max_steps", "hold", "chain", "start_turn", "retry"]
_OPTIONS += ["start_anywhere", "target_speed", "moving_share", *Avoid.trained_as_given, "surrogate"]
TrainingEpisodes = create_model(
    "TrainingEpisodes", __base__=Settings, **{f"train_{name}": _option(name) for name in _OPTIONS}
)
"""The entries of the overlay that the command line has an option for."""
PARTS: tuple[type[Settings], ...] = (Procedure, TrainingEpisodes, Perturbations, *LEARNERS.values())
"""A training has these settings beside an environment's."""


@dataclass(frozen=True)
class Recipe:
    procedure: Procedure
    env: EnvSettings
    """As the policy is judged."""
    in_training: dict[str, Any]
    perturbations: Perturbations
    learner: LearnerSettings

    @classmethod
    def resolve(cls, settings: Mapping[str, Any], inherited: Mapping[str, Any] = {}) -> Self:
        """What is `inherited` from a policy counts as given, but for the training's episodes."""
        settings = flattened(with_mounting_height(settings))
        values = overlaid({"task": "reach"}, inherited, settings)
        kind = find_task(values["task"])
        values, of_training = _nested(values, kind), training_keys(kind)
        env = EnvSettings.parse({key: value for key, value in values.items() if key not in of_training})
        if env.task.preset == "default":
            env = _seeing_motion(env)
            values = _with_defaults(env, values, settings.keys())
        procedure = Procedure.among(values.items())
        _refuse_foreign(settings.keys() & of_training, procedure.algo)
        if env.task.preset == "published":
            values = presets.PUBLISHED[procedure.algo] | values
        perturbations, learner = (part.among(values.items()) for part in (Perturbations, LEARNERS[procedure.algo]))
        return cls(procedure, env, values[IN_TRAINING], perturbations, learner)  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        if self.learner.imitation and self.env.task.action == "goals":
            raise ValueError("imitation needs the default preset")
        if self.learner.normalize_observations and self.procedure.init:
            raise ValueError("init does not go with normalize_observations, as that policy has learnt from raw ones")
        self.training_env()

    def training_env(self) -> EnvSettings:
        changes = {key: value for key, value in self.in_training.items() if value is not None}
        try:
            env = self.env.replace(**changes)
        except ValueError as error:
            raise ValueError(f"in training, {error}") from None
        return replace(env, perturbations=self.perturbations)

    def as_json(self) -> dict[str, Any]:
        trained = self.training_env().task.model_dump(mode="json")
        overlay = {f"train_{key}": None if value is None else trained[key] for key, value in self.in_training.items()}
        parts = self.procedure, self.env.task, self.env.arm, self.env.cell, self.perturbations, self.learner
        return {key: value for part in parts for key, value in part.model_dump(mode="json").items()} | overlay

    def differences(self) -> dict[str, tuple[Any, Any]]:
        """Each setting that is not the same in training and in the evaluation, with both values."""
        trained, judged = self.training_env().flat(), self.env.flat()
        return {key: (value, judged[key]) for key, value in trained.items() if value != judged[key]}


def training_keys(kind: type[Task]) -> list[str]:
    overlay = (f"train_{name}" for name in _variable(kind))
    return [IN_TRAINING, *overlay, *(key for part in PARTS for key in part.model_fields)]


def of_training_alone(settings: Mapping[str, Any]) -> set[str]:
    """The keys that no environment of their task takes."""
    return set(training_keys(find_task(settings.get("task", "reach")))) - Perturbations.model_fields.keys()


def _variable(kind: type[Task]) -> list[str]:
    """The task's settings that may differ in training."""
    return [name for name in kind.Settings.model_fields if name not in {"task", *INTERFACE}]


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """With the entries of its `in_training` as train_X. A perturbation holds in training anyway, and keeps its name."""
    if not isinstance(overlay := values.get(IN_TRAINING, {}), dict):
        raise ValueError(f"{IN_TRAINING} must be a dict of the task's settings, not {overlay!r:.60}")
    flat = {name if name in Perturbations.model_fields else f"train_{name}": value for name, value in overlay.items()}
    for key in flat.keys() & values.keys():
        raise ValueError(f"{key} is given twice, also under {IN_TRAINING}")
    for name in overlay.keys() & INTERFACE:
        raise ValueError(f"{name} cannot differ in training")
    return {key: value for key, value in values.items() if key != IN_TRAINING} | flat


def _nested(values: Mapping[str, Any], kind: type[Task]) -> dict[str, Any]:
    """The reverse. A run's config may have null for a setting of another task."""
    values, known = flattened(values), _variable(kind)
    refuse_unknown(values, [*EnvSettings.keys(kind), *training_keys(kind)], kind)
    names = {key: name for name in (*known, *_OPTIONS) if (key := f"train_{name}") in values}
    overlay = {name: values[key] for key, name in names.items() if name in known or values[key] is not None}
    return {key: value for key, value in values.items() if key not in names} | {IN_TRAINING: overlay}


def _with_defaults(env: EnvSettings, values: dict[str, Any], given: Iterable[str]) -> dict[str, Any]:
    """Of the default preset."""
    kind, ours, users = env.kind, list[dict](), list[dict]()
    for base in reversed(kind.__mro__[:-1]):
        everywhere, among_obstacles = (vars(base).get(name, {}) for name in ("training", "training_among_obstacles"))
        refuse_unknown([*everywhere, *among_obstacles], training_keys(kind), kind)
        layers = [_nested(layer, kind) for layer in (everywhere, among_obstacles if env.scene.obstacles else {})]
        if is_ours(base):
            ours += layers
        else:
            stated = [*vars(base).get("defaults", {}), *(["max_steps"] if "episode_s" in vars(base) else [])]
            users += [_as_judged(env, stated), *layers]
    held = [key for key in given if key in kind.trained_as_given or not is_ours(kind)]
    usual = overlaid(*ours)
    usual = overlaid(usual, presets.for_moving_targets(env, usual))
    own = overlaid(usual, presets.for_a_tilted_base(env, usual), _as_judged(env, held), *users)
    algo = Procedure.among((own | values).items()).algo
    if "algo" not in {*kind.training, *values}:  # Its settings may be meant for another than it inherits.
        _refuse_foreign(kind.training, algo, f": name the algo in {kind.__name__}.training")
    return presets.filled(env, own, values)


def _as_judged(env: EnvSettings, stated: Iterable[str]) -> dict[str, Any]:
    """What lets these settings hold in training too. The training's rate and target speeds follow from them anyway."""
    perturbations, variable = dict(env.perturbations), set(_variable(env.kind)) - {"action_cycle_rate", "target_speed"}
    overlay = {key: None for key in stated if key in variable}
    return {key: perturbations[key] for key in stated if key in perturbations} | {IN_TRAINING: overlay}


def _refuse_foreign(keys: Iterable[str], algo: str, advice: str = "") -> None:
    for key in keys:
        if key not in LEARNERS[algo].model_fields and any(key in each.model_fields for each in LEARNERS.values()):
            raise ValueError(f"{key} is no setting of {algo}{advice}")


def _seeing_motion(env: EnvSettings) -> EnvSettings:
    if env.task.observation is not None or not presets.target_speed(env):
        return env
    return env.replace(observation=[term.name for term in dict.fromkeys((*terms_of(env.make_task()), target_motion))])
