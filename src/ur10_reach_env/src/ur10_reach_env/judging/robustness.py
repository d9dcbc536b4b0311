"""How much of each perturbation a policy stands."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gazebo_lockstep import find_installation
from rl_training.statistics import clopper_pearson
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import how_trained, play
from ur10_reach_env.mdp.task import rule_of

Json = dict[str, Any]
Simulator = Literal["mujoco", "gazebo"]

FORMAT = 1
KEPT_SHARE = 0.95
"""A level breaks a policy that keeps less than this share of its unperturbed success."""
CHECK_EPISODES = 50
COMBINED: Json = {
    "delay": 0.035,
    "target_noise": 0.002,
    "mass_scale": (0.8, 1.2),
    "gain_scale": (0.8, 1.2),
    "payload": 2,
}
"""What a real cell may well bring, all at once."""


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
    loaded = load_policy(policy, overrides.get("task"), overrides.get("robot"))
    settings = EnvSettings.parse(loaded.env_settings(mode="evaluation", **overrides))
    if idle := [name for name in overrides if name in settings.kind.without_effect]:
        raise ValueError(f"success is {rule_of(settings.make_task())} for this policy, so {idle[0]} does not apply")
    trials = _Trials(loaded, settings, episodes, seed, listener)
    if sim == "gazebo":
        find_installation().require()
    sims = {"mujoco": trials.on("mujoco", LADDERS)}
    if sim == "gazebo":
        sims["gazebo"] = trials.on("gazebo", LADDERS)
    elif sim is None and not find_installation().problem:
        try:
            sims["gazebo"] = _Trials(loaded, settings, min(episodes, CHECK_EPISODES), seed, listener).on("gazebo", {})
        except OSError as error:
            logging.getLogger(__name__).warning("The check in Gazebo failed: %s", error)
    conditions = settings.task.model_dump(
        mode="json", include={"preset", "throws", "catch_radius", "threshold", "hold"}
    )
    conditions = {key: value for key, value in conditions.items() if key not in settings.kind.without_effect}
    conditions |= {"task": settings.name, "rule": rule_of(settings.make_task()), "trained": how_trained(loaded)}
    return {"format": FORMAT, "policy": str(policy), "episodes": episodes, "seed": seed, **conditions, "sims": sims}


@dataclass(frozen=True)
class _Trials:
    """Every trial has the same targets or throws."""

    policy: Policy
    settings: EnvSettings
    episodes: int
    seed: int
    listener: Callable[[str], None]

    def on(self, sim: Simulator, ladders: dict[str, Ladder]) -> Json:
        unperturbed = self._run(sim, {})
        floor = KEPT_SHARE * unperturbed["success_rate"]
        return {
            "unperturbed": unperturbed,
            "combined": self._run(sim, COMBINED),
            # Nothing can break a policy that never succeeds.
            "perturbations": {name: self._climb(sim, ladder, floor) for name, ladder in ladders.items() if floor},
        }

    def _climb(self, sim: Simulator, ladder: Ladder, floor: float) -> Json:
        rungs = []
        for level in ladder.levels:
            rungs.append({"level": level} | self._run(sim, {ladder.setting: level} | ladder.also))
            if rungs[-1]["success_rate"] < floor:
                return {"breaks_at": level, "levels": rungs}
        return {"breaks_at": None, "levels": rungs}

    def _run(self, sim: Simulator, changes: Json) -> Json:
        self.listener(f"{sim}: {', '.join(f'{name} {level}' for name, level in changes.items()) or 'unperturbed'}")
        settings = self.settings.replace(sim=sim, **changes)
        table = play(self.policy, settings, self.episodes, self.seed)
        return {
            "episodes": len(table["steps"]),
            "success_rate": float(table["is_success"].mean()),
            "success_ci": clopper_pearson(int(table["is_success"].sum()), len(table["steps"])),
            "collision_rate": float(table["collision"].mean()),
        }
