import numpy as np
import pytest
from scipy.stats import ttest_rel

from rl_training.statistics import (
    Estimate,
    clopper_pearson,
    difference,
    estimate,
    interquartile_mean,
    paired_means,
    paired_shares,
)


def test_a_share_s_interval_is_the_exact_one():
    assert clopper_pearson(0, 10) == pytest.approx((0, 1 - 0.025**0.1))
    assert clopper_pearson(10, 10) == pytest.approx((0.025**0.1, 1))


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert interquartile_mean([1000, 2, 4, -50]) == 3
    assert interquartile_mean([[0, 9], [1, 1], [3, 3], [9, 0]]).tolist() == [2, 2]


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    estimates = [estimate(sample) for sample in np.random.default_rng(0).normal(size=(100, 10))]
    assert 85 <= sum(found.sign == 0 for found in estimates) < 100


def test_an_estimate_repeats():
    assert estimate([1, 5, 2, 8, 3]) == estimate([1, 5, 2, 8, 3])


def test_a_difference_has_a_sign_only_where_the_runs_are_apart():
    runs = np.arange(10.0)
    assert [difference(runs + shift, runs).sign for shift in (-10, 1, 10)] == [-1, 0, 1]
    assert difference(runs + 1, runs).value == 1


def test_one_run_has_no_interval_and_decides_nothing():
    assert f"{estimate([3]):.1f}" == "3.0"
    assert difference([100], [1, 2]).sign == 0


def test_equal_runs_have_an_interval_of_no_width():
    assert estimate([200] * 5) == (200, 200, 200)


def test_an_estimate_is_written_with_its_interval():
    assert f"{Estimate(0.5, 0.25, 0.75):.0%}" == "50% (25% to 75%)"


@pytest.mark.parametrize(("gained", "lost"), [(0.01, 0), (0.1, 0.05), (0.4, 0.1)])
def test_the_paired_interval_of_two_shares_covers_their_difference(gained, lost):
    draws = np.random.default_rng(0).random((1000, 200))
    found = [
        paired_shares((row < gained) | (row > 0.9), (row >= gained) & (row < gained + lost) | (row > 0.9))
        for row in draws
    ]
    assert np.mean([low <= gained - lost <= high for _, low, high in found]) >= 0.935


def test_the_paired_interval_of_two_means_is_that_of_the_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    assert paired_means(first, second)[1:] == pytest.approx(ttest_rel(first, second).confidence_interval())
