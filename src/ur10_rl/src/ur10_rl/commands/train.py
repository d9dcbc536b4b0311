from pathlib import Path

from ur10_reach_env.training.config import with_config
from ur10_reach_env.training.workflow import train_and_judge
from ur10_rl.defaults import of_a_training
from ur10_rl.parser import run_command
from ur10_rl.training_options import ASIDE, Options

COMMON = ("algo", "init", "steps", "seed", "preset", "sim", "reward", "action_cycle_rate", "speed_scale", "threshold")


def train(
    task: str,
    /,
    settings: Options,
    out: Path | None = None,
    resume: bool = False,
    config: Path | None = None,
) -> None:
    """Train a policy, evaluate it and write its report. The defaults are the default preset's.

    Args:
        task: What to learn: reach, reach-eval, pose, avoid, catch, cup, push, pick, stack, or your own as FILE.py or
            module:Class.
        out: The run's folder; by default a new one in runs/.
        resume: Go on from the last checkpoint in --out, or in the task's latest run in runs/.
        config: A YAML file of settings, such as a cell or a run's config.yaml. Options override it.

    Examples:
        ur10-rl train reach --out runs/first
        ur10-rl train pose --config cell.yaml --init pose --payload 0 8
    """
    train_and_judge(with_config(config, settings | {"task": task}, training=True), out, resume)


def main(args: list[str]) -> None:
    run_command(train, args, COMMON, of_a_training, ASIDE)
