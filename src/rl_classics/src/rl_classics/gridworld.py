"""Pereira's Gridworld: walk to a goal on a board of 10 by 10 cells with two walls. The origin is at the top left."""

from collections.abc import Callable
from itertools import permutations, product
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from scipy.sparse.csgraph import shortest_path

SIZE = 10
WALLS = {(3, y) for y in range(2, 7)} | {(6, y) for y in range(4, 9)}
FREE = [(x, y) for x in range(SIZE) for y in range(SIZE) if (x, y) not in WALLS]
MOVES = ((0, -1), (0, 1), (-1, 0), (1, 0))  # up, down, left, right
STARTS = np.array([agent + goal for agent, goal in permutations(FREE, 2)])
"""All 8,010 states in which an episode can start. A state is the agent's x and y, then the goal's."""
WIN_STEPS = 50
GOAL_REWARD, STEP_REWARD = 10.0, -1.0

Policy = Callable[[np.ndarray], np.ndarray]
"""From (n, 4) states to (n,) actions."""


def move(cell: tuple[int, int], action: int) -> tuple[int, int]:
    """A wall or the board's edge leaves the agent where it is."""
    x, y = cell[0] + MOVES[action][0], cell[1] + MOVES[action][1]
    return (x, y) if 0 <= x < SIZE and 0 <= y < SIZE and (x, y) not in WALLS else cell


class Gridworld(gymnasium.Env):
    """`start` fixes the state in which each episode starts. Without it, agent and goal are placed at random."""

    def __init__(self, start: tuple[int, int, int, int] | None = None) -> None:
        if start is not None and list(start) not in STARTS.tolist():
            raise ValueError(f"start must be x and y of a free cell, then x and y of another, not {start}")
        self._starts = STARTS if start is None else np.array([start])
        self.observation_space = spaces.MultiDiscrete([SIZE] * 4)
        self.action_space = spaces.Discrete(len(MOVES))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        x, y, goal_x, goal_y = self._starts[self.np_random.integers(len(self._starts))].tolist()
        self._agent, self._goal = (x, y), (goal_x, goal_y)
        return np.array(self._agent + self._goal), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        if not 0 <= action < len(MOVES):
            raise ValueError(f"the action must be 0, 1, 2 or 3 (up, down, left, right), not {action}")
        self._agent = move(self._agent, action)
        won = self._agent == self._goal
        return np.array(self._agent + self._goal), GOAL_REWARD if won else STEP_REWARD, won, False, {}


def shortest_steps(starts: np.ndarray) -> np.ndarray:
    """Around the walls."""
    neighbours = np.zeros((SIZE,) * 4)
    for cell, action in product(FREE, range(len(MOVES))):
        neighbours[cell + move(cell, action)] = 1
    return shortest_path(neighbours.reshape(SIZE**2, -1)).reshape(neighbours.shape)[tuple(starts.T)]


def score(policy: Policy, starts: np.ndarray = STARTS) -> dict[str, float]:
    """Shares of the starts: won within 50 steps, won by a shortest path, and won within the Manhattan distance."""
    moved = np.array([move((x, y), action) for x, y, action in np.ndindex(SIZE, SIZE, len(MOVES))])
    moved = moved.reshape(SIZE, SIZE, len(MOVES), 2)
    states, steps = starts.copy(), np.full(len(starts), np.inf)
    for step in range(1, WIN_STEPS + 1):
        playing = np.isinf(steps)
        states[playing, :2] = moved[*states[playing, :2].T, policy(states[playing])]
        steps[playing & (states[:, :2] == states[:, 2:]).all(1)] = step
    return {
        "wins": float(np.isfinite(steps).mean()),
        "shortest": float((steps == shortest_steps(starts)).mean()),
        "manhattan": float((steps == np.abs(starts[:, :2] - starts[:, 2:]).sum(1)).mean()),
    }
