"""What the settings of a task of one's own extend."""

from ur10_reach_env.mdp.settings import TaskSettings

__all__ = ["TaskSettings"]
