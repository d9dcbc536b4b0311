from ur10_reach_env.server.listener import wait_for_signal
from ur10_reach_env.server.serving import serving
from ur10_reach_env.server.settings import ServerSettings
from ur10_rl.options import given, options_for, run_command

Options = options_for(ServerSettings, without=["server_port", "address", "allow_exploration", "rviz_gui", "simulator"])


def serve(settings: Options, port: int = 50051) -> None:  # type: ignore[valid-type]
    """Offer one UR10 to robo-gym's clients and to --sim remote, in lock-step, until Ctrl-C.

    Args:
        port: 0 takes a free one.
    """
    resolved = ServerSettings.parse(given(settings) | {"server_port": port})
    with serving(resolved) as listener:
        wait_for_signal(f"Serving a UR10 on {resolved.sim}, {resolved.action_cycle_rate:g} Hz, at {listener.address}")


def main(args: list[str]) -> None:
    run_command(serve, args)
