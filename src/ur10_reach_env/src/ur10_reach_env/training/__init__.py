"""From settings to a trained and judged policy."""

from ur10_reach_env.training.learning import train

__all__ = ["train"]
