"""Which agents the CartPole study trains, and what it tests them on."""

from rl_classics.cartpole import Perturbations

SOLVED = 195
LEVELS = {
    "none": (0,),
    "noise": (0.015, 0.02, 0.025, 0.03),
    "randomisation": (0.2, 0.25, 0.3, 0.4),
    "force-per-episode": (1.5, 2, 2.5, 10),
    "force-per-step": (1.5, 2, 2.5, 10),
}
"""Bauer's section 2.3. A training uses the highest level."""
EPISODES = {"none": 100, "noise": 200, "randomisation": 250, "force-per-episode": 200, "force-per-step": 200}
"""Of a training: his, except under forces, with which he did not train."""
LONG = 600
"""Episodes of the longer trainings."""
HIS_TRAININGS = ("noise", "randomisation")


def perturbations(kind: str, level: float) -> Perturbations:
    name, _, per = kind.partition("-per-")
    return Perturbations.parse({} if name == "none" else {name: level, "force_per": per or "episode"})


def tests(training: str) -> list[tuple[int, str]]:
    """After how many episodes these agents meet which kind of perturbation."""
    if training == "none":  # Also after as many episodes as the perturbed trainings, for a fair comparison.
        return sorted(
            {(n, test) for kind in LEVELS for n in (EPISODES["none"], EPISODES[kind]) for test in ("none", kind)}
        )
    stops = [EPISODES[training], LONG] if training in HIS_TRAININGS else [EPISODES[training]]
    return [(episodes, kind) for episodes in stops for kind in ("none", training)]
