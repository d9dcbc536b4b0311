"""How much of each perturbation a policy stands."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gazebo_lockstep import find_installation
from rl_training.statistics import clopper_pearson
from ur10_reach_env.arms.perturbations import OF_OBJECTS
from ur10_reach_env.envs.checks import ARMS, first_moment
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.baselines import Baseline
from ur10_reach_env.judging.evaluation import actor, how_trained, play
from ur10_reach_env.mdp.task import rule_of

Json = dict[str, Any]
Simulator = Literal["mujoco", "gazebo"]

FORMAT = 1
KEPT_SHARE = 0.95
"""A level breaks a policy that keeps less than this share of its success under the task's own conditions."""
CHECK_EPISODES = 50
COMBINED: Json = {
    "delay": 0.035,
    "target_noise": 0.002,
    "mass_scale": (0.8, 1.2),
    "gain_scale": (0.8, 1.2),
    "payload": 2,
}
"""What a real cell may well bring, all at once."""
COMBINED_IN_TOUCH: Json = {"delay": 0.1, "object_noise": 0.002, "object_angle_noise": 0.035}
"""These go over it for a task that touches."""
GLANCE_SHARE, GLANCE_EPISODES = 0.07, (8, 100)
"""A `glance` takes at most this share of the training's steps, within these bounds of episodes for each level."""


@dataclass(frozen=True)
class Ladder:
    setting: str
    unit: str
    levels: Sequence[float]
    """From mild to the worst that still means something on a UR10."""
    also: Json = field(default_factory=dict)


_TORQUES = (0.1, 0.25, 0.5, 0.75, 1)
LADDERS = {
    "joint_noise": Ladder("joint_noise", "rad", (0.001, 0.01, 0.03, 0.1, 0.3)),
    "target_noise": Ladder("target_noise", "m", (0.002, 0.01, 0.03, 0.1, 0.3, 1)),
    "delay": Ladder("delay", "s", (0.05, 0.1, 0.2, 0.35, 0.6, 1)),
    "speed_limit": Ladder("speed_limit", "of the speed", (0.8, 0.6, 0.4, 0.2, 0.1)),
    "mass_scale": Ladder("mass_scale", "times the mass", (1.2, 1.5, 2, 3, 5)),
    "payload": Ladder("payload", "kg", (2, 5, 10, 15, 20, 30)),
    "gain_scale": Ladder("gain_scale", "of the gain", (0.3, 0.1, 0.03, 0.01, 0.003, 0.001)),
    "torque_per_step": Ladder("random_torque", "of the limit", _TORQUES, {"torque_per": "step"}),
    "torque_per_episode": Ladder("random_torque", "of the limit", _TORQUES, {"torque_per": "episode"}),
}
TOUCH_LADDERS = {
    "heavy_object": Ladder("object_mass", "kg", (0.5, 1, 2, 3, 5)),
    "light_object": Ladder("object_mass", "kg", (0.03, 0.01, 0.005)),
    "slippery_object": Ladder("object_friction", "friction", (0.2, 0.15, 0.1, 0.05)),
    "rough_object": Ladder("object_friction", "friction", (1, 1.25, 1.5, 2)),
    "object_noise": Ladder("object_noise", "m", (0.002, 0.003, 0.005, 0.007, 0.01, 0.02)),
    "object_angle_noise": Ladder("object_angle_noise", "rad", (0.035, 0.07, 0.15, 0.3, 0.6)),
    "delay": Ladder("delay", "s", (0.1, 0.15, 0.2, 0.3, 0.4, 0.6)),
}


def ladders_for(settings: EnvSettings) -> dict[str, Ladder]:
    """A task that touches climbs those that mean something for it, from beyond what it has anyway."""
    if not settings.scene.touches:
        return LADDERS
    own, idle = settings.flat(), _without_effect(settings)
    ladders = TOUCH_LADDERS | {name: ladder for name, ladder in LADDERS.items() if name not in TOUCH_LADDERS}
    left = {
        name: _beyond(each, own[each.setting]) for name, each in ladders.items() if each.setting in own.keys() - idle
    }
    return {name: ladder for name, ladder in left.items() if ladder.levels}


def _beyond(ladder: Ladder, own: float | Sequence[float]) -> Ladder:
    sign = np.sign(ladder.levels[-1] - ladder.levels[0])
    return replace(ladder, levels=[level for level in ladder.levels if sign * level > np.max(sign * np.array(own))])


def _without_effect(settings: EnvSettings) -> set[str]:
    """Of a task that touches. A goal on top of a body is seen only through that body."""
    idle = {"target_noise"} if first_moment(settings.make_task(ARMS)).goal.on else set()
    return idle if settings.scene.objects else idle | OF_OBJECTS


def _combined(settings: EnvSettings) -> Json:
    if not settings.scene.touches:
        return COMBINED
    own, idle = settings.flat(), _without_effect(settings)
    harder = {name: max(level, float(np.max(own[name]))) for name, level in COMBINED_IN_TOUCH.items()}
    return {name: level for name, level in (COMBINED | harder).items() if name not in idle}


def measure_robustness(
    policy: str | Path,
    sim: Simulator | None = None,
    episodes: int = 100,
    seed: int = 0,
    listener: Callable[[str], None] = lambda _: None,
    **overrides: Any,
) -> Json:
    """Climbs each ladder on MuJoCo, and with `sim="gazebo"` there too. A policy for `catch` is thrown balls.

    Without `sim`, an installed Gazebo checks the unperturbed and the combined case on fewer episodes.
    """
    act, settings = actor(policy, seed, mode="evaluation", **overrides)
    if idle := [name for name in overrides if name in settings.kind.without_effect]:
        raise ValueError(f"success is {rule_of(settings.make_task())} for this policy, so {idle[0]} does not apply")
    trials, ladders = _Trials(act, settings, episodes, seed, listener), ladders_for(settings)
    if sim == "gazebo":
        find_installation().require()
    sims = {"mujoco": trials.on("mujoco", ladders)}
    if sim == "gazebo":
        sims["gazebo"] = trials.on("gazebo", ladders)
    elif sim is None and not find_installation().problem:
        try:
            sims["gazebo"] = replace(trials, episodes=min(episodes, CHECK_EPISODES)).on("gazebo", {})
        except (ValueError, OSError) as error:
            logging.getLogger(__name__).warning("The check in Gazebo failed: %s", error)
    conditions = settings.task.model_dump(
        mode="json", include={"preset", "throws", "catch_radius", "threshold", "hold"}
    )
    conditions = {key: value for key, value in conditions.items() if key not in settings.kind.without_effect}
    trained = act.description if isinstance(act, Baseline) else how_trained(act)
    conditions |= {"task": settings.name, "rule": rule_of(settings.make_task()), "trained": trained}
    nominal = settings.perturbations.model_dump(mode="json", include=settings.perturbations.perturbed)
    conditions |= {"nominal": nominal, "combined": _combined(settings)}
    return {"format": FORMAT, "policy": str(policy), "episodes": episodes, "seed": seed, **conditions, "sims": sims}


def glance(policy: Policy, settings: EnvSettings, trained_steps: float) -> Json:
    """For a run's report: every other level of the objects' noise and of the delay, on few episodes in MuJoCo."""
    ladders = {
        name: replace(ladder, levels=ladder.levels[::2])
        for name, ladder in ladders_for(settings).items()
        if name in ("object_noise", "delay")
    }
    most_steps = settings.task.max_steps * (1 + sum(len(ladder.levels) for ladder in ladders.values()))
    episodes = math.floor(np.clip(GLANCE_SHARE * trained_steps / most_steps, *GLANCE_EPISODES))
    trials = _Trials(policy, settings, episodes, 0, lambda _: None)
    return {
        "unperturbed": trials.run("mujoco", {}),
        "perturbations": {name: trials.climb("mujoco", ladder, 0) for name, ladder in ladders.items()},
    }


@dataclass(frozen=True)
class _Trials:
    """Every trial has the same targets or throws."""

    act: Policy | Baseline
    settings: EnvSettings
    episodes: int
    seed: int
    listener: Callable[[str], None]

    def on(self, sim: Simulator, ladders: dict[str, Ladder]) -> Json:
        unperturbed = self.run(sim, {})
        floor = KEPT_SHARE * unperturbed["success_rate"]
        return {
            "unperturbed": unperturbed,
            "combined": self.run(sim, _combined(self.settings)),
            # Nothing can break a policy that never succeeds.
            "perturbations": {name: self.climb(sim, ladder, floor) for name, ladder in ladders.items() if floor},
        }

    def climb(self, sim: Simulator, ladder: Ladder, floor: float) -> Json:
        """Until success falls below `floor`, or the settings refuse a level."""
        own = np.ravel(self.settings.flat()[ladder.setting]).tolist()
        found: Json = {"setting": ladder.setting, "unit": ladder.unit, "nominal": own, "breaks_at": None, "levels": []}
        for level in ladder.levels:
            changes = {ladder.setting: level} | ladder.also
            try:
                self.settings.replace(**changes).make_task()
            except ValueError as error:
                return found | {"refused": {"level": level, "reason": str(error)}}
            found["levels"].append({"level": level} | self.run(sim, changes))
            if found["levels"][-1]["success_rate"] < floor:
                return found | {"breaks_at": level}
        return found

    def run(self, sim: Simulator, changes: Json) -> Json:
        self.listener(f"{sim}: {', '.join(f'{name} {level}' for name, level in changes.items()) or 'nominal'}")
        settings = self.settings.replace(sim=sim, **changes)
        table = play(self.act, settings, self.episodes, self.seed)
        return {
            "episodes": len(table["steps"]),
            "success_rate": float(table["is_success"].mean()),
            "success_ci": clopper_pearson(int(table["is_success"].sum()), len(table["steps"])),
            "collision_rate": float(table["collision"].mean()),
        }
