"""Bauer's study: how CartPole agents stand up to the three perturbations, and whether training with them helps."""

from itertools import product

from rl_classics.studies.cartpole_design import LEVELS, VARIANTS, perturbations, tests
from rl_classics.studies.cartpole_report import sections
from rl_classics.studies.common import EVALUATION_SEED, Row

__all__ = ["SEEDS", "run_trial", "seconds", "sections", "trials"]

SEEDS = 10
SEEDS_IN_A_TRIAL = 10
QUICK = {"scale": 1, "test_episodes": 100}
BUDGETS = {"smoke": {"scale": 0.01, "test_episodes": 2}, "quick": QUICK, "full": QUICK}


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
    return 2 + parameters["scale"] * episodes * (0.12 + 0.012 * len(parameters["seeds"]))


def run_trial(parameters: dict) -> list[Row]:
    from rl_classics.cartpole_dqn import Agent, DQNSettings, mean_returns, train  # Reports need no torch.

    training = parameters["training"]
    agents = [Agent(*agent) for agent in product(VARIANTS, parameters["seeds"])]
    stops = {episodes: round(episodes * parameters["scale"]) for episodes, _ in tests(training)}
    curves, kept = train(agents, perturbations(training, LEVELS[training][-1]), list(stops.values()), DQNSettings())
    names = [{"training": training, **agent._asdict()} for agent in agents]
    rows = [name | {"curve": curve} for name, curve in zip(names, curves.tolist(), strict=True)]
    for episodes, kind in tests(training):
        for level in LEVELS[kind]:
            seed = EVALUATION_SEED + parameters["seeds"][0]
            returns = mean_returns(kept[stops[episodes]], perturbations(kind, level), parameters["test_episodes"], seed)
            test = {"episodes": episodes, "test": kind, "level": level}
            rows += [name | test | {"mean_return": mean} for name, mean in zip(names, returns.tolist(), strict=True)]
    return rows
