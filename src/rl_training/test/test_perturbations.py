import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_training.perturbations import domain_randomisation, force_injection, observation_noise, positive_normal, uniform


def started(perturbation, *seeds):
    perturbation.seed(*map(np.random.default_rng, seeds))
    perturbation.reset(np.arange(len(perturbation.values)))
    return perturbation


def test_noise_has_each_column_s_deviation_and_is_new_at_each_step():
    noise = started(observation_noise([0.1, 2], (5000, 2)), 0)
    first, second = noise.step(), noise.step()
    assert first.std(0) == pytest.approx([0.1, 2], rel=0.05)
    assert abs(np.corrcoef(first[:, 0], second[:, 0])[0, 1]) < 0.05


def test_parameters_last_until_their_own_environment_is_reset():
    masses = started(domain_randomisation(uniform(1, 2), (3,)), 0)
    before = masses.step()
    drawn = masses.reset(np.array([1]))
    assert (masses.step() != before).tolist() == [False, True, False]
    assert drawn == masses.values[1]


@pytest.mark.parametrize("per", ["episode", "step"])
def test_forces_fill_their_bounds_and_change_as_often_as_asked(per):
    forces = started(force_injection(3, (2000,), per), 0)
    assert (forces.values.min(), forces.values.max()) == pytest.approx((-3, 3), abs=0.02)
    assert np.array_equal(forces.step(), forces.step()) == (per == "episode")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0, 10), st.integers(0, 1000))
def test_masses_stay_positive_at_any_spread(spread, seed):
    assert (positive_normal([1, 0.1], spread)(np.random.default_rng(seed), (200, 2)) > 0).all()


def test_the_spread_of_masses_is_relative():
    masses = positive_normal([1, 0.1], 0.2)(np.random.default_rng(0), (5000, 2))
    assert masses.mean(0) == pytest.approx([1, 0.1], rel=0.02)
    assert masses.std(0) == pytest.approx([0.2, 0.02], rel=0.05)


def test_drawing_leaves_the_parent_s_numbers_alone_and_each_perturbation_has_its_own():
    parent, noises = np.random.default_rng(0), [observation_noise(1, (4,)) for _ in range(2)]
    for noise in noises:
        noise.seed(parent)
    assert not np.array_equal(noises[0].step(), noises[1].step())
    assert parent.random() == np.random.default_rng(0).random()


def test_a_row_with_its_own_seed_draws_the_same_in_any_batch():
    alone, among = started(observation_noise(1, (1, 4)), 7), started(observation_noise(1, (3, 4)), 5, 6, 7)
    among.reset(np.array([0]))
    assert np.array_equal(alone.step()[0], among.step()[2])
