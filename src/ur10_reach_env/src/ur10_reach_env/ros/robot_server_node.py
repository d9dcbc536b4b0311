"""The robot server, in one of its two modes."""

from importlib import import_module

from rl_base.ros.node import given_parameters, run_node
from rl_base.settings import unknown
from ur10_reach_env.ros.deployment import stated

INTERFACES = {"grpc": "ur10_reach_env.ros.grpc_interface", "driver": "ur10_reach_env.ros.driver_interface"}


def serve() -> None:
    parameters = given_parameters()
    mode = parameters.pop("mode", None) or stated(parameters).get("mode", "grpc")
    if mode not in INTERFACES:
        raise unknown("mode", mode, INTERFACES)
    import_module(INTERFACES[mode]).run(parameters)


def main() -> None:
    run_node("robot_server", serve)
