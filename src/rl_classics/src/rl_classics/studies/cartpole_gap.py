"""Bauer's study: how CartPole agents stand up to the three perturbations, and whether training with them helps."""

from collections.abc import Iterator
from itertools import product

from rl_classics.cartpole import VARIANTS
from rl_classics.studies.cartpole_design import LEVELS, perturbations, tests
from rl_classics.studies.cartpole_report import sections
from rl_classics.studies.common import EVALUATION_SEED, Row

__all__ = ["SEEDS", "run_trial", "seconds", "sections", "trials"]

SEEDS = 10
SEEDS_IN_A_TRIAL = 10
QUICK = {"scale": 1, "test_episodes": 30}
BUDGETS: dict[str, dict] = {"smoke": {"scale": 0.01, "test_episodes": 2}, "quick": QUICK, "full": QUICK}


def trials(budget: str, seeds: int) -> dict[str, dict]:
    """A trial trains all three variants on several seeds at once."""
    return {
        f"{training}-from-seed{first}": {
            "training": training,
            "seeds": list(range(seeds)[first : first + SEEDS_IN_A_TRIAL]),
            **BUDGETS[budget],
        }
        for training, first in product(LEVELS, range(0, seeds, SEEDS_IN_A_TRIAL))
    }


def seconds(parameters: dict) -> float:
    episodes, _ = max(tests(parameters["training"]))
    return 2 + parameters["scale"] * episodes * (0.15 + 0.02 * len(parameters["seeds"]))


def run_trial(parameters: dict) -> list[Row]:
    return list(_rows(**parameters))


def _rows(training: str, seeds: list[int], scale: float, test_episodes: int) -> Iterator[Row]:
    from rl_classics import cartpole_dqn as dqn  # torch is slow to import, and reports need none.

    agents = [dqn.Agent(variant, seed) for variant, seed in product(VARIANTS, seeds)]
    names = [{"training": training, **agent._asdict()} for agent in agents]
    trained_with = perturbations(training, LEVELS[training][-1])
    stages = dqn.with_best(dqn.train(agents, trained_with, dqn.DQNSettings()), trained_with)
    stage, best = next(stages)
    for episodes, kind in tests(training):
        while stage.returns.shape[1] < scale * episodes:
            stage, best = next(stages)
        for level, (which, networks) in product(LEVELS[kind], {"best": best, "last": stage.networks}.items()):
            means = dqn.mean_returns(networks, perturbations(kind, level), test_episodes, EVALUATION_SEED + seeds[0])
            test = {"episodes": episodes, "network": which, "test": kind, "level": level}
            yield from (name | test | {"mean_return": mean} for name, mean in zip(names, means.tolist(), strict=True))
    yield from (name | {"curve": curve} for name, curve in zip(names, stage.returns.tolist(), strict=True))
