import sys
from json import dumps
from pathlib import Path

from ur10_reach_env.envs.rendering import HEIGHT, WIDTH
from ur10_reach_env.envs.settings import PARTS
from ur10_reach_env.judging.comparison import compare, contenders
from ur10_reach_env.judging.tables import Summary, print_comparison, print_summary
from ur10_reach_env.training.config import with_config
from ur10_rl.defaults import of_a_policy
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

COMMON = ("task", "sim", "threshold", "hold", "target_speed", "payload", "delay")
Options = options_for(*PARTS)


def evaluate(
    policy: list[str],
    /,
    settings: Options,  # type: ignore[valid-type]
    episodes: int = 1000,
    seed: int = 0,
    config: Path | None = None,
    json: bool = False,
    video: Path | None = None,
    video_size: tuple[int, int] = (WIDTH, HEIGHT),
) -> None:
    """Measure a policy on targets that no training sees, or compare several on the same ones.

    Args:
        policy: A run folder, a policy file, a shipped policy by its task's name, or a
            baseline: random, ik, jacobian, or script, which push, pick, stack and a task with the method demonstrate
            have. Several all run in the task and the cell of the first policy among them.
        episodes: How many.
        seed: Picks the targets, which are the same on every kind of arm.
        config: A YAML file of settings, such as a cell. Options override it.
        json: Print one JSON object.
        video: Also write the first three episodes to this .mp4 or .gif file.
        video_size: The width and height of each policy's picture, in pixels.

    Examples:
        ur10-rl evaluate reach --hold --threshold 0.01 --video reach.mp4
        ur10-rl evaluate runs/first runs/second ik --config cell.yaml
        ur10-rl evaluate script --task pick
    """
    entries = contenders(policy, seed, **with_config(config, settings))
    if video:
        from ur10_reach_env.judging.video import check_video, write_video

        check_video(video, video_size)
    result, _ = compare(entries, episodes, seed)
    if json:
        print(dumps(result if len(entries) > 1 else _alone(result)))
    elif len(entries) > 1:
        print_comparison(result)
    else:
        print_summary(_alone(result))
    if video:
        write_video(video, entries, video_size, seed)
        print(f"Video: {video}", file=sys.stderr)


def _alone(result: Summary) -> Summary:
    return {key: value for key, value in result["policies"][0].items() if key != "policy"}


def main(args: list[str]) -> None:
    run_command(evaluate, args, COMMON, of_a_policy)
