"""Everything that needs torch and Stable-Baselines3."""

from rl_training.sb3.vec_env import SB3VecEnv

__all__ = ["SB3VecEnv"]
