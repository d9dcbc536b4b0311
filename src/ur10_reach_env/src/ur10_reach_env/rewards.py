"""The terms of a reward of one's own."""

from ur10_reach_env.mdp.rewards import *  # noqa: F403
