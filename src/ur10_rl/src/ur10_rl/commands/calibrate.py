"""ur10-rl calibrate: fits the filter to a tracking set-up."""

from dataclasses import asdict, replace
from json import dumps
from pathlib import Path

from ball_trajectory.fitting import calibrate as fit
from ball_trajectory.fitting import long_enough
from ball_trajectory.recordings import is_bag, read_throws
from ball_trajectory.recordings.reading import Reading
from ur10_rl.parser import run_command


def calibrate(
    files: list[Path],
    /,
    out: Path,
    reading: Reading,
    throw: int | None = None,
    topic: str | None = None,
    json: bool = False,
) -> None:
    """Fits the acceleration, drag and noise of a ball and its tracker to recorded flights.

    Args:
        files: Recordings, as 'ur10-rl predict' reads them. Five or more throws, in several directions, are best.
        out: The calibration file to write.
        throw: Use only this throw of each file, from 1.
        topic: Another name for --body.
        json: Print one JSON object.
    """
    # A forgotten name, as in '--out flights/*.csv', must not cost a recording.
    if out.suffix.lower() in (".csv", ".tsv", ".txt") or is_bag(out) or out.resolve() in map(Path.resolve, files):
        raise ValueError(f"--out {out} names a recording; choose a name such as calibration.json")
    reading = replace(reading, body=reading.body or topic)
    flights = long_enough([flight for file in files for flight in read_throws(file, reading, throw)])
    calibration = fit(flights)
    calibration.save(out)
    if json:
        print(dumps({"flights": len(flights), **asdict(calibration)}))
    else:
        acceleration = ", ".join(f"{axis:.3f}" for axis in calibration.acceleration)
        print(f"acceleration ({acceleration}) m/s², drag {calibration.drag:.4f} /m, noise {calibration.noise:.5f} m")
        print(f"Wrote {out}, from {len(flights)} throw{'s' * (len(flights) > 1)}")


def main(args: list[str]) -> None:
    run_command(calibrate, args)
