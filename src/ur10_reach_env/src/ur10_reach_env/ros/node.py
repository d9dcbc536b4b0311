"""What the arm's nodes share."""

from pathlib import Path
from typing import Any

from ball_trajectory.ros.node import given_parameters, run_node
from rl_training.settings import read_settings_file

__all__ = ["configured_parameters", "given_parameters", "run_node"]


def configured_parameters() -> dict[str, Any]:
    """The given parameters, over those in the YAML file that `config` names."""
    given = given_parameters()
    config = given.pop("config", None)
    return (read_settings_file(Path(config).expanduser()) if config else {}) | given
