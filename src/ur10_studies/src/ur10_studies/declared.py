"""The study that a file declares."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_base.tables import TextTable
from rl_training.trials.folder import Json
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.training.recipes import Recipe
from ur10_studies.budgets import SMOKE_EPISODES, evaluation_seconds, training_seconds, within
from ur10_studies.definition import RANDOM, Definition, settings_under
from ur10_studies.trial import run_trial

OF_THE_TESTS = ("tests", "measure", "episodes")


@dataclass(frozen=True)
class DeclaredStudy:
    definition: Definition

    run_trial = staticmethod(run_trial)

    @property
    def SEEDS(self) -> int:
        return self.definition.seeds

    def trials(self, budget: str, seeds: int) -> dict[str, Json]:
        definition, trials = self.definition, {}
        for agent in definition.agents:
            settings, tests = definition.settings_of(agent), list(definition.tests_of(agent).values())
            for env in (settings_under(settings, test) for test in ({}, *tests)):
                checked_task(env.kind, env.task, env.scene)  # A mistake is found now, and not after a training.
            if settings.get("algo") != RANDOM:
                settings = within(budget, settings)
                Recipe.resolve(settings)
            episodes = SMOKE_EPISODES if budget == "smoke" else definition.episodes
            common = settings | {"tests": tests, "measure": definition.measure, "episodes": episodes}
            for seed in range(definition.first_seed, definition.first_seed + seeds):
                trials[f"{agent}-seed{seed}"] = common | {"seed": seed}
        return trials

    def seconds(self, parameters: Json) -> float:
        settings = {key: value for key, value in parameters.items() if key not in OF_THE_TESTS}
        envs = [settings_under(settings, test) for test in parameters["tests"]]
        tests = sum(evaluation_seconds(parameters["episodes"], env.task.max_steps, env.arm.sim) for env in envs)
        return tests + (0 if settings.get("algo") == RANDOM else training_seconds(settings))

    def cases(self, rows: list[Json]) -> dict[str, list[Json]]:
        """A row for each seed that has finished."""
        found: dict[str, list[Json]] = {case: [] for case in self.definition.cases()}
        tests = {agent: list(self.definition.tests_of(agent)) for agent in self.definition.agents}
        for row in rows:
            agent, _ = _agent_and_seed(row["trial"])
            found[tests[agent][row["test"]]].append(row | {"agent": agent} | _how_soon(row))
        return found

    def named(self, row: Json) -> list[Json]:
        """The row with its agent, test and case in words. A failed trial's stands for each of the agent's cases."""
        agent, seed = _agent_and_seed(row["trial"])
        cases = list(self.definition.tests_of(agent))
        names = [
            {"trial": row["trial"], "case": case, "agent": agent, "test": case.partition(" at ")[2], "seed": seed}
            for case in ([cases[row["test"]]] if "test" in row else cases)
        ]
        return [each | row | _how_soon(row) | each for each in names]  # The names come first, and win.

    def settings_table(self, trials: dict[str, Json]) -> TextTable:
        """From the trials as they were planned, which a later release may plan otherwise."""
        agents = {_agent_and_seed(trial)[0]: parameters for trial, parameters in trials.items()}
        keys = dict.fromkeys(key for each in agents.values() for key in each if key not in (*OF_THE_TESTS, "seed"))
        rows = [[key, *(str(each.get(key, "")) for each in agents.values())] for key in keys]
        return TextTable("Settings of ur10-rl train. All others are the preset's", ["", *agents], rows)

    def sections(self, rows: list[Json]) -> dict[str, Any]:
        from ur10_studies.sections import sections

        return sections(self.definition, self.cases(rows))


def _how_soon(row: Json) -> Json:
    """The mean height of the learning curve. It tells apart agents that all succeed in the end."""
    if "curve_steps" not in row:
        return {}
    steps = row["curve_steps"]
    return {"training_success": float(np.trapezoid(row["curve_success_rate"], steps) / steps[-1])}


def _agent_and_seed(trial: str) -> tuple[str, int]:
    agent, _, seed = trial.rpartition("-seed")
    return agent, int(seed)
