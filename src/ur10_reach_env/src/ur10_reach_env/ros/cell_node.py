"""Shows a cell in RViz, where no other node does."""

import rospy

from rl_base.ros.node import given_parameters, run_node
from ur10_reach_env.ros.deployment import viewed
from ur10_reach_env.ros.messages import publish_cell


def serve() -> None:
    publish_cell(viewed(given_parameters()))
    rospy.spin()


def main() -> None:
    run_node("cell", serve)
