"""ur10-rl calibrate: fits the filter to a tracking set-up."""

from dataclasses import asdict
from json import dumps
from pathlib import Path

from ball_trajectory.fitting import calibrate as fit
from ball_trajectory.recordings import read_flight
from ur10_rl.options import run_command


def calibrate(
    files: list[Path], /, out: Path, topic: str | None = None, frame: str | None = None, json: bool = False
) -> None:
    """Fits the acceleration, drag and noise of a ball and its tracker to recorded flights.

    Args:
        files: One flight each, as CSV or rosbag. Five or more, in several directions, are best.
        out: The calibration file to write.
        topic: The ball's topic, in bags that have several.
        frame: The frame into which to transform the bags' positions.
        json: Print one JSON object.
    """
    # A forgotten name, as in '--out flights/*.csv', must not cost a recording.
    if out.suffix.lower() in (".csv", ".bag") or out.resolve() in map(Path.resolve, files):
        raise ValueError(f"--out {out} names a recording; choose a name such as calibration.json")
    calibration = fit([read_flight(file, topic, frame=frame) for file in files])
    calibration.save(out)
    if json:
        print(dumps({"flights": len(files), **asdict(calibration)}))
    else:
        acceleration = ", ".join(f"{axis:.3f}" for axis in calibration.acceleration)
        print(f"acceleration ({acceleration}) m/s², drag {calibration.drag:.4f} /m, noise {calibration.noise:.5f} m")
        print(f"Wrote {out}")


def main(args: list[str]) -> None:
    run_command(calibrate, args)
