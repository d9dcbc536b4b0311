"""What `info["outcome"]` means."""

from ur10_reach_env.mdp.balls.keeping import Fate
from ur10_reach_env.mdp.balls.scoring import Outcome

__all__ = ["Fate", "Outcome"]
