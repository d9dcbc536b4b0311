"""ur10-rl throws: saves a set of throws."""

from json import dumps
from pathlib import Path

from ball_trajectory.settings import ThrowSettings
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

_USUAL_EPISODES = 10_000
Options = options_for(ThrowSettings, without=("throws",))


def throws(
    scenario: str = "published",
    /,
    *,
    out: Path,
    settings: Options,  # type: ignore[valid-type]
    episodes: int | None = None,
    seed: int = 0,
    json: bool = False,
) -> None:
    """Saves throws, for 'ur10-rl catch --throws FILE' and the demo to replay.

    Args:
        scenario: published, hard, anywhere, or a file: saved throws or a recording.
        out: The .npz file to write.
        episodes: How many throws; by default all of a file's, or 10,000.
        seed: Each seed gives other throws.
        json: Print one JSON object.
    """
    loaded = ThrowSettings.parse({"throws": scenario, **settings}).scenario()
    count = (loaded.size or _USUAL_EPISODES) if episodes is None else loaded.distinct(episodes)
    loaded.save(out, count, seed)
    print(dumps({"episodes": count, "seed": seed, "file": str(out)}) if json else f"Wrote {count:,} throws to {out}")


def main(args: list[str]) -> None:
    run_command(throws, args)
