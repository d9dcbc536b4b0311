"""The reward of `pose` leads to a free goal configuration, and a training plays its failures again."""

import numpy as np
import pytest

from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.goal_configurations import BLOCKED_M, are_valid, best, potential
from ur10_reach_env.mdp.resets import partway
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.training.recipes import Recipe

DIVIDED = {
    "robot": "ur5e",
    "tool_offset": (0.02, 0, 0.1),
    "tool_radius": 0.03,
    "boxes": [(0.3, -0.02, 0, 0.9, 0.02, 0.33)],
    "target_region": (0.35, -0.3, 0.08, 0.6, 0.3, 0.25),
}


def begun(count, seed=0, **settings):
    episodes = Episodes(EnvSettings.parse({"task": "pose", "chain": 0} | settings), count)
    episodes.draw_from(np.random.default_rng(seed))
    episodes.reset(np.arange(count))
    return episodes


def at(now, joints):
    return Situation(now.plant, now.arm._replace(position=joints, reference=Reference.at_rest(joints)), now.goal)


@pytest.mark.parametrize("settings", [{}, DIVIDED, {"start_anywhere": 1}, {"joint_limits": [(-3, 3)] * 6}])
def test_the_open_configurations_are_free_and_put_the_tool_on_its_target(settings):
    now = begun(64, **settings).now
    assert are_valid(now).mean() > 0.9
    for joints, detour in zip(
        now.goal.configurations.joints.swapaxes(0, 1), now.goal.configurations.detour.T, strict=True
    ):
        there, is_open = at(now, joints), detour < BLOCKED_M
        assert is_open.any()
        assert (there.distance + there.angle)[is_open].max() < 1e-6
        assert is_free(now.plant.scene, joints[is_open]).all()
        assert ((now.plant.limits.lower <= joints) & (joints <= now.plant.limits.upper))[is_open].all()
        np.testing.assert_allclose(*(each[is_open] for each in there.wrists), atol=1e-6)


def test_a_blocked_configuration_pays_less_than_the_start_and_an_open_one_more():
    now = begun(200, **DIVIDED).now
    joints, detour = now.goal.configurations[1:]
    own_side = np.abs(joints - now.arm.position[:, None])[..., 1:5].sum(axis=-1).argmin(axis=1)
    arms = np.arange(200)
    must_change = (detour[arms, own_side] >= BLOCKED_M) & (detour.min(axis=1) == 0)
    assert must_change.sum() >= 3
    blocked, chosen = (potential(at(now, joints[arms, end]))[must_change] for end in (own_side, detour.argmin(axis=1)))
    assert (chosen > blocked + 5).all()
    assert (chosen > potential(now)[must_change] + 5).all()


def test_they_follow_a_target_that_reset_is_given():
    episodes = begun(2)
    episodes.reset(np.arange(1), {"target": (0.6, 0.3, 0.3), "orientation": (1, 0, 0, 0)})
    assert are_valid(episodes.now).all()
    assert at(episodes.now, episodes.now.goal.configurations.joints[:, 1]).distance.max() < 1e-6


def test_they_do_not_hold_for_a_target_that_has_moved():
    episodes = begun(32, target_speed=0.1, moving_share=0.5)
    episodes.step(np.zeros((32, 6)))
    moving = episodes.now.goal.velocity.any(axis=1)
    assert 0 < moving.sum() < 32
    np.testing.assert_array_equal(are_valid(episodes.now), ~moving)


@pytest.mark.parametrize("settings", [DIVIDED, {"task": "avoid"}])
def test_a_policy_does_not_see_them(settings):
    episodes = begun(16, **settings)
    without = episodes.now.toward(episodes.now.goal._replace(configurations=None))
    np.testing.assert_array_equal(episodes.interface.observe(without), episodes.observe())


def test_an_easier_start_is_free_and_mostly_nearer():
    now = begun(128, **DIVIDED).now
    joints = partway(
        now.plant.scene,
        np.random.default_rng(0),
        now.arm.position,
        best(now.plant, now.goal.configurations, now.arm.position),
    )
    assert is_free(now.plant.scene, joints).all()
    assert (potential(at(now, joints)) > potential(now)).mean() > 0.5


def repeated_share(succeeding=False, **settings):
    episodes = begun(256, max_steps=1, **settings | ({"threshold": 1, "angle_threshold": 3.14} if succeeding else {}))
    before = episodes.now.target
    episodes.step(np.zeros((256, episodes.task.plant.joints)))
    succeeded = episodes.info()["is_success"]
    episodes.reset(np.arange(256))
    same = (episodes.now.target[:, None] == before).all(axis=-1)
    assert not same[:, succeeded].any()
    return same.any(axis=1).mean()


@pytest.mark.parametrize("task", ["reach", "pose", "avoid"])
def test_that_share_of_the_episodes_repeat_a_failure(task):
    assert repeated_share(task=task, retry=0.5) == pytest.approx(0.5, abs=0.1)
    assert repeated_share(task=task) == 0


def test_a_success_is_not_repeated():
    assert repeated_share(succeeding=True, retry=1) > 0.9


def test_a_seed_forgets_the_failures():
    episodes = begun(64, retry=1)
    first = episodes.now.target
    episodes.reset(np.arange(64))
    episodes.draw_from(np.random.default_rng(0))
    episodes.reset(np.arange(64))
    np.testing.assert_array_equal(episodes.now.target, first)


def test_only_a_simulated_training_retries():
    recipe = Recipe.resolve({"task": "pose"})
    assert recipe.training_env().task.retry > recipe.env.task.retry == 0
    real = Recipe.resolve({"task": "pose", "sim": "ros_control", "allow_exploration": True})
    assert real.training_env().task.retry == 0
