"""Where a task of one's own can draw its targets."""

from ur10_reach_env.mdp.regions import Box, Dome, Ring

__all__ = ["Box", "Dome", "Ring"]
