"""ur10-rl calibrate: fits the filter to a tracking set-up."""

from dataclasses import asdict, replace
from json import dumps
from pathlib import Path

from ball_trajectory.contact import free_parts
from ball_trajectory.fitting import calibrate as fit
from ball_trajectory.recordings import is_bag, read_throws
from ball_trajectory.recordings.reading import Reading
from ur10_rl.parser import run_command

_RECORDING_SUFFIXES = (".csv", ".tsv", ".txt", ".trc", ".c3d")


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

    Only free flight is used, and an implausible result is refused.

    Args:
        files: Recordings, as 'ur10-rl predict' reads them. Five or more throws, in several directions, are best.
        out: The calibration file to write.
        throw: Use only this throw of each file, from 1.
        topic: Another name for --body.
        json: Print one JSON object.
    """
    # A forgotten name, as in '--out flights/*.csv', must not cost a recording.
    if out.suffix.lower() in _RECORDING_SUFFIXES or is_bag(out) or out.resolve() in map(Path.resolve, files):
        raise ValueError(f"--out {out} names a recording; choose a name such as calibration.json")
    reading = replace(reading, body=reading.body or topic)
    throws = [flight for file in files for flight in read_throws(file, reading, throw)]
    flights = free_parts(throws)
    calibration = fit(flights)
    calibration.save(out)
    if json:
        print(dumps({"flights": len(flights), **asdict(calibration)}))
    else:
        acceleration = ", ".join(f"{axis:.3f}" for axis in calibration.acceleration)
        print(f"acceleration ({acceleration}) m/s², drag {calibration.drag:.4f} /m, noise {calibration.noise:.5f} m")
        print(f"Wrote {out}, from the free flight in {len(flights)} of {len(throws)} throw{'s' * (len(throws) > 1)}")


def main(args: list[str]) -> None:
    run_command(calibrate, args)
