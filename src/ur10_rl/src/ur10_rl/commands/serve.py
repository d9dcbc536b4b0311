from pathlib import Path

from ur10_reach_env.server.config import from_config
from ur10_reach_env.server.listener import wait_for_signal
from ur10_reach_env.server.serving import serving
from ur10_reach_env.server.settings import ServerSettings
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

Options = options_for(ServerSettings, without=["server_port", "address", "allow_exploration", "rviz_gui", "simulator"])


def serve(settings: Options, config: Path | None = None, port: int | None = None) -> None:  # type: ignore[valid-type]
    """Offer one arm to robo-gym's clients and to --sim remote, in lock-step, until Ctrl-C.

    Args:
        config: A YAML file with the cell, or any of these settings. Options override it.
        port: 50051 by default. 0 takes a free one.
    """
    resolved = from_config(ServerSettings, config, settings if port is None else settings | {"server_port": port})
    with serving(resolved) as listener:
        robot, rate = resolved.scene.robot.title, resolved.action_cycle_rate
        wait_for_signal(f"Serving a {robot} on {resolved.sim}, {rate:g} Hz, at {listener.address}")


def main(args: list[str]) -> None:
    run_command(serve, args, common=("task", "sim", "gui", "host", "action_cycle_rate", "max_acceleration"))
