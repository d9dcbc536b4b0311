import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rl_classics import q_learning
from rl_classics.gridworld import STARTS, Gridworld, score, shortest_steps

UP, DOWN, LEFT, RIGHT = range(4)


def test_it_is_a_gymnasium_environment_with_8010_starts():
    check_env(gymnasium.make("rl_classics:Gridworld-v0").unwrapped, skip_render_check=True)
    assert len(np.unique(STARTS, axis=0)) == 8010


@pytest.mark.parametrize(
    ("start", "action", "cell", "reward"),
    [
        ((2, 2, 9, 9), RIGHT, [2, 2], -1),
        ((0, 0, 9, 9), UP, [0, 0], -1),
        ((0, 0, 9, 9), DOWN, [0, 1], -1),
        ((5, 0, 4, 0), LEFT, [4, 0], 10),
    ],
)
def test_walls_and_edges_block_and_the_goal_pays(start, action, cell, reward):
    env = Gridworld(start)
    env.reset()
    state, paid, won, _, _ = env.step(action)
    assert (state[:2].tolist(), paid, won) == (cell, reward, reward == 10)


@pytest.mark.parametrize("start", [(3, 2, 0, 0), (1, 1, 1, 1), (0, 0, 10, 0)])
def test_an_impossible_start_is_refused(start):
    with pytest.raises(ValueError, match="free cell"):
        Gridworld(start)


@pytest.mark.parametrize("action", [-1, 4])
def test_an_unknown_action_is_refused(action):
    env = Gridworld()
    env.reset()
    with pytest.raises(ValueError, match="action"):
        env.step(action)


def test_shortest_paths_go_around_the_walls():
    assert shortest_steps(np.array([[2, 4, 4, 4], [0, 0, 9, 9]])).tolist() == [8, 18]


def test_the_score_counts_only_what_is_won():
    starts = np.array([[0, 0, 5, 0], [2, 4, 4, 4]])
    assert score(lambda states: np.full(len(states), RIGHT), starts) == {"wins": 0.5, "shortest": 0.5, "manhattan": 0.5}


def test_q_learning_finds_the_way_around_a_wall_and_repeats():
    settings = q_learning.QSettings(episodes=300, start=(2, 4, 4, 4))
    policy, lengths = q_learning.train(settings, seed=0)
    assert score(policy, np.array([settings.start])) == {"wins": 1, "shortest": 1, "manhattan": 0}
    assert lengths == q_learning.train(settings, seed=0)[1]
