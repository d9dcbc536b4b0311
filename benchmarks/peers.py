"""Our TD3 beside stock Stable-Baselines3 and SBX: `tools/setup.sh sbx peers`, then `python -m benchmarks.peers`."""

import json
import statistics
import subprocess
import sys
from typing import Any

import tyro

from benchmarks import training
from benchmarks.process import PEERS_PYTHON
from rl_base.tables import TextTable

SEED = 21
ROUNDS = 5
# Around our own settings, from which the peers take network, discount and training episodes.
SWEEP = [
    {"num_envs": 256, "gradient_steps": 4, "learning_rate": 3e-3, "n_steps": 3},
    {"num_envs": 256, "gradient_steps": 4, "learning_rate": 1e-3, "n_steps": 3},
    {"num_envs": 128, "gradient_steps": 8, "learning_rate": 1e-3, "n_steps": 1},
]
UPDATERS: dict[str, dict[str, Any]] = {
    "ours, 1 thread": {"library": "ours", "threads": 1},
    "Stable-Baselines3, 1 thread": {"library": "sb3", "threads": 1},
    "ours, 2 threads": {"library": "ours"},
    "Stable-Baselines3, 2 threads": {"library": "sb3"},
    "ours, engine sbx": {"library": "ours", "engine": "sbx"},
    "SBX": {"library": "sbx"},
}


def call(function: str, **arguments: Any) -> Any:
    python = sys.executable if arguments["library"] == "ours" else PEERS_PYTHON
    output = subprocess.check_output([python, "-m", "benchmarks.peer", function, json.dumps(arguments)])
    return json.loads(output.splitlines()[-1])


def update_rates() -> TextTable:
    """The updaters take turns, so that a drift in the machine's speed meets them all."""
    rounds = [[call("updates_per_second", **arguments) for arguments in UPDATERS.values()] for _ in range(ROUNDS)]
    rows = [
        [name, *(f"{figure(rates):,.0f}" for figure in (statistics.median, min, max))]
        for name, *rates in zip(UPDATERS, *rounds, strict=True)
    ]
    return TextTable("Updates a second", ["", "median", "least", "most"], rows)


def main(seconds: float = 25) -> None:
    """Times updates at table 3.5's settings, and learning to reach.

    Args:
        seconds: How long each of a peer's settings may train; 0 leaves learning out.
    """
    update_rates().print()
    if not seconds:
        return
    training.main(("reach",), (SEED,))
    rows = []
    for library in ("sb3", "sbx"):
        for settings in SWEEP:
            result = call("learning", library=library, seconds=seconds, seed=SEED, **settings)
            times = [f"{result[key]:.0f} s" if key in result else f"> {seconds:g} s" for key in ("0.97", "0.995")]
            rows.append([library, " ".join(map(str, settings.values())), *times, f"{result['best']:.1%}"])
    TextTable("Peers on reach", ["", " ".join(SWEEP[0]), "to 97%", "to 99.5%", "best"], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
