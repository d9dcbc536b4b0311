"""Prints the URDF of a cell's robot, for a launch file's `robot_description`."""

import argparse
import sys
from pathlib import Path

from rl_base.settings import read_settings_file
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", help="a YAML file with the cell, among any other settings")
    parser.add_argument("--robot", help="the UR model, if not the file's")
    given = parser.parse_args()
    try:
        values = read_settings_file(Path(given.config).expanduser()) if given.config else {}
        if robot := given.robot or values.get("ur_model"):
            values["robot"] = robot
        print(describe_robot(Scene.of(Cell.among(values.items()))))
    except (ValueError, OSError) as error:
        sys.exit(str(error))
