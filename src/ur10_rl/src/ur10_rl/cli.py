"""The `ur10-rl` command. It imports only the command that is called, so each starts as quickly as it can."""

import gc
import importlib
import os
import sys

COMMANDS = {
    "train": "Train a policy, evaluate it and write its report",
    "evaluate": "Measure a policy on unseen targets",
    "report": "Write the HTML report of a run or a study",
    "export": "Write a policy as one ONNX file, for C++ and ROS 2",
    "robustness": "Find how much noise and model error a policy stands",
    "cell": "Write a cell file from a URDF, a MoveIt scene, a mesh or joint limits",
    "catch": "Throw balls at a policy, without ROS",
    "throws": "Save a set of throws to a file",
    "predict": "Say where and when a recorded ball comes down",
    "calibrate": "Fit the acceleration and drag of a tracking set-up",
    "serve": "Run a robot server, without ROS",
    "manager": "Start and stop robot servers for robo-gym's Sim environments",
    "study": "Run an experiment over several seeds",
    "tune": "Search for better training settings",
    "doctor": "Say what is installed and what is missing",
}
HELP = ("-h", "--help", "help")
USAGE = "\n".join(
    [
        "usage: ur10-rl COMMAND [OPTIONS]\n",
        *(f"  {name:12}{summary}" for name, summary in COMMANDS.items()),
        "\n`ur10-rl COMMAND --help` lists a command's options.",
    ]
)


def main(argv: list[str] | None = None) -> int:
    name, *args = (sys.argv[1:] if argv is None else argv) or ["--help"]
    name = name.lower()
    if name in HELP and args:
        name, args = args[0].lower(), ["--help"]
    if name in HELP:
        print(USAGE)
        return 0
    if name in ("--version", "-v", "version"):
        from importlib.metadata import version

        print(f"ur10-rl {version('ur10-rl')}")
        return 0
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Our matrices are small, and more threads only get in the way.
    os.environ.setdefault("MUJOCO_GL", "disable")  # We paint without OpenGL, and MuJoCo's search for it takes 35 ms.
    gc.set_threshold(50_000)  # At Python's 700, the collector takes a tenth of the imports' time.
    try:
        if name not in COMMANDS:
            from rl_base.settings import unknown

            raise unknown("command", name, COMMANDS)
        importlib.import_module(f"ur10_rl.commands.{name}").main(args)
    except (ValueError, OSError) as error:
        print(f"ur10-rl: {_one_line(error)}", file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except MemoryError as error:
        print(f"ur10-rl: out of memory. {error}".strip(), file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(" ".join(["ur10-rl: interrupted.", *getattr(interrupt, "__notes__", ())]), file=sys.stderr)
        return getattr(interrupt, "exit_status", 130)
    return 0


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(line.strip() for line in str(error).splitlines())
