"""What `info["outcome"]` means."""

from ur10_reach_env.tasks.balls.scoring import Outcome

__all__ = ["Outcome"]
