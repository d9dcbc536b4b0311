import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_classics.cartpole import CartPoles, Perturbations
from rl_training.evaluation import run_episodes

RIGHT = np.ones(2000, dtype=int)


def started(size=2000, **perturbations):
    env = CartPoles(size, Perturbations(**perturbations))
    return env, env.reset(seed=0)[0]


def speed_gained(env):
    before = env.state[1].copy()
    env.step(RIGHT)
    return env.state[1] - before


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.floats(0, 1))
def test_a_drawn_cart_moves_as_gymnasium_s_of_those_masses_and_length(spread):
    env, _ = started(1, randomisation=spread)
    single = gymnasium.make("CartPole-v1").unwrapped
    cart, pole, length = env.masscart[0], env.masspole[0], env.length[0]
    assert min(cart, pole, length) > 0
    single.masspole, single.length, single.total_mass, single.polemass_length = pole, length, cart + pole, pole * length
    single.state = env.state[:, 0].copy()
    assert env.step(RIGHT[:1])[0][0] == pytest.approx(single.step(1)[0])


def test_an_episode_ends_beyond_15_degrees_or_after_200_steps():
    env, _ = started(2)
    env.state[:] = 0
    env.state[2] = np.radians([14.9, 15.1])
    assert env.step(RIGHT[:2])[2].tolist() == [False, True]
    table = run_episodes(env, lambda seen: (seen @ [0.1, 0.5, 10, 2] > 0).astype(int), episodes=4, seed=0)
    assert table["return"].tolist() == [200] * 4


def test_noise_changes_what_is_seen_and_not_what_happens():
    (noisy, seen), (clean, truth) = started(noise=0.03), started()
    assert (seen - truth).std(0) == pytest.approx([0.03] * 4, rel=0.1)
    assert (noisy.step(RIGHT)[0] - clean.step(RIGHT)[0]).std(0) == pytest.approx([0.03] * 4, rel=0.1)
    assert np.array_equal(noisy.state, clean.state)


@pytest.mark.parametrize(("per", "correlation"), [("episode", 1), ("step", 0)])
def test_the_push_varies_from_nothing_to_double_as_often_as_asked(per, correlation):
    env, _ = started(force=10, force_per=per)
    first, second = speed_gained(env), speed_gained(env)
    assert (first.min(), first.max()) == pytest.approx((0, 2 * speed_gained(started()[0]).mean()), abs=0.01)
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(correlation, abs=0.1)


def test_a_reset_leaves_the_other_carts_alone():
    env, before = started(2, noise=0.03, randomisation=0.2)
    lengths = env.length.copy()
    after, _ = env.reset(options={"reset_mask": np.array([False, True])})
    assert (after != before).any(1).tolist() == (env.length != lengths).tolist() == [False, True]
