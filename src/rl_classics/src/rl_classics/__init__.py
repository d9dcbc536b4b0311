"""Gridworld, the pendulum and CartPole, with their agents and studies."""

import gymnasium

gymnasium.register("Gridworld-v0", "rl_classics.gridworld:Gridworld", max_episode_steps=1000)
