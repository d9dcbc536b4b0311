"""The parts of a reward of one's own."""

from ur10_reach_env.mdp.rewards import COLLISION_COST, approach, crowding, gain, progress

__all__ = ["COLLISION_COST", "approach", "crowding", "gain", "progress"]
