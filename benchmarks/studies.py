"""How much sooner two workers finish a study than one, Ray's start and the report included.

The study is small, so its fixed costs weigh far more than in a real one. The time from the estimate to the last trial
is therefore given too.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tyro

from benchmarks.process import UR10_RL


def timed(study: str, workers: int, out: Path) -> tuple[float, float]:
    """Seconds for the whole command, and for its trials."""
    began = time.monotonic()
    command = [str(UR10_RL), "study", study, "--workers", str(workers), "--out", str(out)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        lines = [(time.monotonic(), line) for line in process.stderr]
    if process.returncode:
        sys.exit("".join(line for _, line in lines))
    told = [at for at, line in lines if "trials to run" in line or ": finished" in line]
    return time.monotonic() - began, told[-1] - told[0]


def main(study: str | None = None) -> None:
    """Times four PPO trainings, or the given study at its quick budget."""
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.yaml")
        small.write_text("seeds: 4\nagents: {ppo: {algo: ppo, steps: 5000000}}\n")
        one, two = (timed(study or str(small), workers, Path(folder, str(workers))) for workers in (1, 2))
    for name, slow, fast in zip(("whole command", "trials alone"), one, two, strict=True):
        print(f"{name}: {slow:.1f} s with one worker, {fast:.1f} s with two: {slow / fast:.2f} times as fast")


if __name__ == "__main__":
    tyro.cli(main)
