"""A study file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from rl_base.formats import check_version
from rl_base.settings import Settings, read_settings_file, unknown
from ur10_reach_env.arms.perturbations import Perturbations
from ur10_reach_env.envs.policy import FIXED
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.published import TASKS as PUBLISHED_TASKS
from ur10_reach_env.mdp.settings import overlaid
from ur10_reach_env.training.recipes import Recipe, of_training_alone
from ur10_studies.metrics import metrics

FORMAT = 1
RANDOM = "random"
SIMULATORS = ("mujoco", "gazebo")

Values = Annotated[dict[str, Any], BeforeValidator(lambda values: {} if values is None else values)]
AgentName = Annotated[str, Field(pattern=r"^[A-Za-z][\w.+-]*$", max_length=60)]
TestName = Annotated[str, Field(pattern=r"^[^_$][^$]*$", max_length=40)]  # Matplotlib gives _ and $ a meaning.
Side = Annotated[
    tuple[Annotated[float | str, Field(union_mode="left_to_right")], ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]


class Claim(Settings):
    """In `metric`, each of `higher` lies above each of `lower`. They are cases or plain numbers."""

    says: str
    metric: str = "success_rate"
    higher: Side
    lower: Side


class Tests(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    tests: dict[TestName, Values] = Field({}, max_length=50)
    """Each is an evaluation under other settings, or of the policy after a share of the training (`progress`)."""


class Definition(Tests):
    question: str = ""
    settings: Values = Field({})
    """What all agents share: any setting of `ur10-rl train`, over the published preset if the task has one."""
    agents: dict[AgentName, Values] = Field(min_length=1, max_length=100)
    """What sets each apart. It may have `tests` of its own."""
    measure: Literal["episodes", "correlation", "grid"] = "episodes"
    episodes: int = Field(100, ge=1, le=10_000)
    seeds: int = Field(3, ge=1, le=100)
    first_seed: int = Field(0, ge=0, lt=2**30)
    published: dict[str, dict[str, float]] = Field({})
    claims: tuple[Claim, ...] = Field((), max_length=100)

    @classmethod
    def read(cls, path: Path) -> Self:
        values = read_versioned(path)
        agents = values.get("agents")
        for each in (values.get("settings"), *(agents.values() if isinstance(agents, dict) else ())):
            if isinstance(each, dict) and str(each.get("task")).endswith(".py"):  # A trial may run in any folder.
                each["task"] = str((path.parent / Path(each["task"]).expanduser()).resolve())
        try:
            return cls.parse(values)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def settings_of(self, agent: str) -> dict[str, Any]:
        own = {key: value for key, value in self.agents[agent].items() if key != "tests"}
        is_his = (self.settings | own).get("task", "reach") in PUBLISHED_TASKS
        shared = {"preset": "published" if is_his else "default"} | self.settings
        if (shared | own).get("algo") == RANDOM:
            idle = of_training_alone(shared | own) - {"algo"}
            shared = {key: value for key, value in shared.items() if key not in idle}
        return overlaid(shared, own)

    def tests_of(self, agent: str) -> dict[str, dict[str, Any]]:
        """By the name of their case: the agent's, and the test's if there is one."""
        tests = Tests.parse({"tests": self.agents[agent].get("tests", self.tests)}).tests
        return {f"{agent} at {name}": test for name, test in tests.items()} or {agent: {}}

    def cases(self) -> list[str]:
        return [case for agent in self.agents for case in self.tests_of(agent)]

    @model_validator(mode="after")
    def _agents_can_run(self) -> Self:
        for agent in self.agents:
            try:
                self._check(self.settings_of(agent), list(self.tests_of(agent).values()))
            except ValueError as error:
                raise ValueError(f"agent {agent}: {error}") from None
        return self

    def _check(self, settings: dict[str, Any], tests: list[dict[str, Any]]) -> None:
        if "seed" in settings:
            raise ValueError("the study sets each trial's seed; use first_seed")
        if is_random := settings.get("algo") == RANDOM:
            EnvSettings.parse({key: value for key, value in settings.items() if key != "algo"})
        else:
            Recipe.resolve(settings)
        for test in tests:
            Progress.among(test.items())
            if fixed := test.keys() & {"task", *FIXED}:
                raise ValueError(f"a test cannot change {min(fixed)}, as the policy depends on it")
            env = settings_under(settings, test)
            if env.arm.sim not in SIMULATORS or settings.get("sim", "mujoco") not in SIMULATORS:
                raise ValueError(f"trials run side by side and unattended, so sim must be {' or '.join(SIMULATORS)}")
            if self.measure == "grid" and (env.name != "catch" or is_random):
                raise ValueError("the grid needs a trained agent of the task catch")
            if self.measure == "correlation" and (env.task.preset, env.arm.sim) != ("published", "mujoco"):
                raise ValueError("the correlation needs the published preset, on mujoco")

    @model_validator(mode="after")
    def _mentions_make_sense(self) -> Self:
        cases, known = self.cases(), metrics(self.measure)
        mentions = [(claim.metric, side) for claim in self.claims for side in (*claim.higher, *claim.lower)]
        for case, figures in self.published.items():
            mentions += [(metric, side) for metric, value in figures.items() for side in (case, value)]
        for metric, side in mentions:
            if metric not in known:
                raise unknown("metric", metric, known)
            low, high = known[metric].bounds
            if isinstance(side, str):
                if side not in cases:
                    raise unknown("case", side, cases)
            elif not low <= side <= high:
                raise ValueError(f"{metric} lies between {low:g} and {high:g}, so it cannot be {side:g}")
        return self


class Progress(Settings):
    progress: float = Field(1, ge=0, le=1)


def settings_under(settings: dict[str, Any], test: dict[str, Any]) -> EnvSettings:
    """The agent's task and arm, without what only disturbs its training, under the test's changes."""
    others = {*of_training_alone(settings), *Perturbations.model_fields}
    kept = {key: value for key, value in settings.items() if key not in others}
    return EnvSettings.parse(overlaid(kept, {key: value for key, value in test.items() if key != "progress"}))


def read_versioned(path: Path) -> dict[str, Any]:
    values = read_settings_file(path)
    check_version(path, values.pop("format", FORMAT), FORMAT)
    return values
