"""Prints the URDF of a cell's robot, for a launch file's `robot_description`.

roslaunch runs this before it sets any parameter or starts any node. So a refusal here leaves a driver untouched.
"""

import argparse
import sys

import rosgraph

from rl_base.ros.node import without_unset
from ur10_reach_env.ros.deployment import stated, viewed
from ur10_reach_env.ros.master import SIMULATED, refuse_beside_a_description, refuse_beside_a_driver
from ur10_reach_env.scene.urdf import describe_robot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", help="a YAML file with the cell, among any other settings")
    parser.add_argument("--robot", help="the UR model, if not the file's")
    parser.add_argument("--policy", help="a policy that brings its cell along")
    parser.add_argument("--task", help="the file of a task of your own")
    parser.add_argument("--alone", help="true if the launch simulates an arm, which no driver may run beside")
    given = without_unset(vars(parser.parse_args()))
    alone = given.pop("alone", "").lower() == "true"
    try:
        if rosgraph.is_master_online():
            if alone:
                refuse_beside_a_driver()
            refuse_beside_a_description()
        if model := stated(given).get("ur_model"):
            given.setdefault("robot", model)
        print(describe_robot(viewed(given)) + SIMULATED)
    except (ValueError, OSError) as error:
        sys.exit(str(error))
