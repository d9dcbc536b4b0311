import logging
from pathlib import Path

from ur10_reach_env.server.config import from_config
from ur10_reach_env.server.listener import wait_for_signal
from ur10_reach_env.server.manager import ManagerSettings, managing
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

Options = options_for(ManagerSettings)


def manager(settings: Options, config: Path | None = None) -> None:  # type: ignore[valid-type]
    """Start and stop robot servers for robo-gym's Sim environments, until Ctrl-C.

    Args:
        config: A YAML file with the cell of every server, or any of these settings. Options override it.
    """
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    resolved = from_config(ManagerSettings, config, settings)
    with managing(resolved) as listener:
        wait_for_signal(f"Managing up to {resolved.max_servers} servers on {resolved.sim}, at {listener.address}")


def main(args: list[str]) -> None:
    run_command(manager, args)
