"""The settings that build on earlier episodes take effect, however few episodes are judged."""

import numpy as np
import pytest

from ur10_reach_env import load_policy
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.catching.grid import reach_grid
from ur10_reach_env.judging.comparison import contenders
from ur10_reach_env.judging.evaluation import actor, play
from ur10_reach_env.judging.video import film


def played(episodes, **settings):
    """Each episode's target, and whether it started elsewhere than at the start pose."""
    act, parsed = actor("random", task="reach-eval", max_steps=3, **settings)
    table = play(act, parsed, episodes, seed=3, metered=True)
    return table["target"], np.abs(table["start_joints"] - parsed.make_task().start_pose).max(axis=1) > 1e-3


@pytest.mark.parametrize("episodes", [1, 20, 256, 300])
def test_every_episode_can_be_chained_and_the_seed_keeps_its_targets(episodes):
    (targets, moved), (chained_targets, chained) = played(episodes), played(episodes, chain=1)
    assert chained.all() and not moved.any()
    np.testing.assert_array_equal(chained_targets, targets)


def test_the_share_of_chained_episodes_is_as_asked():
    assert played(256, chain=0.4)[1].mean() == pytest.approx(0.4, abs=0.08)


def test_failed_episodes_are_retried_in_the_first_round():
    assert (played(100, retry=0.5)[0] != played(100)[0]).any(axis=1).mean() == pytest.approx(0.5, abs=0.15)


def test_a_real_arm_makes_no_episode_that_does_not_count(monkeypatch):
    monkeypatch.setattr(MujocoArm, "real", True)
    assert not played(1, chain=1, allow_exploration=True)[1].any()


def test_a_video_s_episodes_are_chained_too():
    def last_frame(chain):
        return np.array(list(film(contenders(["ik"], task="reach-eval", max_steps=8, chain=chain), (64, 48), 4))[-1])

    assert not np.array_equal(last_frame(0), last_frame(1))


def test_the_catching_grid_is_timed_from_the_start_pose_alone():
    policy = load_policy("catch")
    np.testing.assert_array_equal(*(reach_grid(policy, max_steps=25, chain=chain).seconds for chain in (0, 1)))
