"""Time and memory of whole commands, small and large: `python -m benchmarks.commands`, in a sourced workspace."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tyro

from benchmarks.timing import UR10_RL, launched, run
from rl_base.tables import TextTable
from ur10_rl.cli import COMMANDS

SEED = 5521
READY_TOPICS = {
    "ur10_reach_env train.launch out:={folder}/run": "training/progress",
    "ur10_reach_env robot_server.launch mode:=driver sim:=gazebo": "joint_states",
    "rl_agent_node reach.launch rviz:=false": "diagnostics",
    "ball_catch demo.launch rviz:=false": "ball/position",
}


def write_flight(path: Path, rows: int) -> Path:
    t = np.linspace(0, 0.8, rows)
    flight = np.column_stack([t, 5.3 - 4 * t, 0.2 * t, 5.4 * t - 4.9 * t * t])
    np.savetxt(path, flight, "%.7f", ",", header="time,x,y,z", comments="")
    return path


def launch_seconds(arguments: str, topic: str) -> float:
    """From the start of roslaunch to the first message that shows it at work."""
    start, listen = time.perf_counter(), ["rostopic", "echo", "-n1", topic]
    with launched(arguments) as launch:
        while subprocess.run(listen, capture_output=True, timeout=60).returncode and launch.poll() is None:
            pass
        return time.perf_counter() - start


def main(launches: bool = True, largest: bool = True) -> None:
    """Runs each command once.

    Args:
        launches: Include the launch files, until their first sign of work.
        largest: Include an evaluation of 100,000 episodes, which takes a minute.
    """
    episodes = (100, 10_000, 100_000) if largest else (100, 10_000)
    with tempfile.TemporaryDirectory() as folder:
        commands = [
            "--help",
            *(f"{name} --help" for name in COMMANDS),
            *(f"predict {write_flight(Path(folder, f'{rows}.csv'), rows)}" for rows in (1000, 100_000, 1_000_000)),
            *(f"evaluate reach --seed {SEED} --episodes {count}" for count in episodes),
            *(f"evaluate {task} --seed {SEED} --episodes {n}" for task in ("pose", "avoid") for n in (100, 1000)),
            *(f"catch --seed {SEED} --episodes {count}" for count in (100, 1000, 10_000)),
            *(f"catch cup --seed {SEED} --episodes {count}" for count in (100, 1000)),
            *(f"export {task} --out {folder}/{task}.onnx" for task in ("reach", "pose")),
        ]
        rows = []
        # A child's peak counts from its parent's.
        inherited_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024 + 1
        for command in commands:
            cost = run(UR10_RL, *command.split())
            name = f"ur10-rl {command}".replace(f"{folder}/", "").replace(f" --seed {SEED}", "")
            peak = f"{cost.peak_mb:.0f}" if cost.peak_mb > inherited_mb else "less"
            rows.append([name, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", peak])
        for arguments, topic in READY_TOPICS.items() if launches else ():
            seconds = launch_seconds(arguments.format(folder=folder), topic)
            rows.append([f"{arguments.split()[1]}, until {topic}", f"{seconds:.2f}", "", ""])
    TextTable("Whole commands", ["", "seconds", "of CPU", "peak MB"], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
