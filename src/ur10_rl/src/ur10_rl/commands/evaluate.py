import json as json_format
from pathlib import Path

from tyro.conf import Positional

from ur10_reach_env.envs.settings import PARTS
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.judging.tables import print_summary
from ur10_reach_env.training.config import with_config
from ur10_rl.options import given, options_for, run_command

Options = options_for(*PARTS)


def evaluate(
    policy: Positional[str],
    settings: Options,  # type: ignore[valid-type]
    episodes: int = 1000,
    seed: int = 0,
    config: Path | None = None,
    json: bool = False,
) -> None:
    """Measure a policy on targets that no training sees. What is not given is as the policy was trained.

    Args:
        policy: A run folder, a policy file, a shipped policy (reach, catch, pose), random, or the classical ik.
        episodes: How many.
        seed: Picks the targets, which are the same on every kind of arm.
        config: A YAML file of settings, such as a cell. Options override it.
        json: Print one JSON object.
    """
    summary = evaluate_policy(policy, episodes, seed, **with_config(config, given(settings)))
    if json:
        print(json_format.dumps(summary))
    else:
        print_summary(summary)


def main(args: list[str]) -> None:
    run_command(evaluate, args)
