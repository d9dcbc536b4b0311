import json as json_format
from pathlib import Path

from ur10_reach_env.envs.settings import PARTS
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.judging.tables import print_summary
from ur10_reach_env.training.config import with_config
from ur10_rl.defaults import of_a_policy
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

COMMON = ("task", "sim", "threshold", "hold", "target_speed", "payload", "delay")
Options = options_for(*PARTS)


def evaluate(
    policy: str,
    /,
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

    Examples:
        ur10-rl evaluate reach --hold --threshold 0.01
        ur10-rl evaluate runs/mine --config cell.yaml --json
    """
    summary = evaluate_policy(policy, episodes, seed, **with_config(config, settings))
    if json:
        print(json_format.dumps(summary))
    else:
        print_summary(summary)


def main(args: list[str]) -> None:
    run_command(evaluate, args, COMMON, of_a_policy)
