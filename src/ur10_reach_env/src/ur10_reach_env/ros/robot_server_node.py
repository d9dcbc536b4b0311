"""The robot server, in one of its two modes."""

from importlib import import_module

from rl_base.ros.node import given_parameters, run_node
from rl_base.settings import unknown
from ur10_reach_env.ros.deployment import stated

FACES = {"grpc": "ur10_reach_env.ros.grpc_face", "driver": "ur10_reach_env.ros.driver_face"}


def serve() -> None:
    parameters = given_parameters()
    mode = parameters.pop("mode", None) or stated(parameters).get("mode", "grpc")
    if mode not in FACES:
        raise unknown("mode", mode, FACES)
    import_module(FACES[mode]).run(parameters)


def main() -> None:
    run_node("robot_server", serve)
