"""The task `avoid`: its spheres, and how an arm sees and touches them."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest

from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import actor, play
from ur10_reach_env.scene.distances import Spheres


def begun(count, seed=0, **settings):
    episodes = Episodes(EnvSettings.parse({"task": "avoid"} | settings), count)
    episodes.draw_from(np.random.default_rng(seed))
    episodes.reset(np.arange(count))
    return episodes


def among(now, position, velocity=((0, 0, 0),), radius=(0.1,)):
    spheres = Spheres(*(np.array([each], dtype=float) for each in (position, velocity, radius)))
    return now.toward(now.goal._replace(spheres=spheres))


@pytest.mark.parametrize("settings", [{}, {"robot": "ur10e", "spheres": 16, "start_anywhere": 1}])
def test_the_spheres_are_as_the_manual_says(settings):
    episodes = begun(64, **settings)
    position, velocity, radius = episodes.now.goal.spheres
    assert radius.shape == (64, settings.get("spheres", 3))
    assert 0.05 <= radius.min() < radius.max() <= 0.12
    speed = np.linalg.norm(velocity, axis=-1)
    assert 0.15 <= speed.min() < speed.max() <= 0.4
    assert episodes.now.sphere_clearance.min() >= 0.2 - 1e-6
    path = position + np.linspace(0, 10, 101)[:, None, None, None] * velocity
    assert np.hypot(path[..., 0], path[..., 1]).min() >= 0.4 - 1e-6
    assert (path[..., 2] - radius).min() >= -1e-6


def test_an_arm_that_ignores_them_is_often_hit():
    table = play(*actor("ik", task="avoid"), episodes=64)
    assert table["hit"].mean() >= 0.4
    assert not (table["hit"] & ~table["collision"]).any()
    assert table["is_success"][~table["collision"]].all()


def test_an_episode_does_not_depend_on_the_other_arms():
    for one, many in zip(begun(1).now.goal.spheres, begun(9).now.goal.spheres, strict=True):
        np.testing.assert_allclose(one[0], many[0], atol=1e-5)


def test_absent_spheres_change_nothing():
    episodes = begun(1)
    now, observe = episodes.now, episodes.interface.observe
    tip, near = now.tool_position[0], now.tool_position[0] + (0.3, 0, 0)
    alone = observe(among(now, [near]))
    padded = among(now, [tip, near, tip], np.zeros((3, 3)), [0, 0.1, 0])
    np.testing.assert_array_equal(observe(padded), alone)
    assert not padded.collision[0]
    without = observe(now.toward(now.goal._replace(spheres=None)))
    np.testing.assert_array_equal(observe(among(now, [tip], radius=[0])), without)
    assert (without != alone).any()


def test_a_sphere_at_the_elbow_is_a_collision():
    now = begun(1).now
    elbow = now.frames[2, 0, :3, 3]
    assert among(now, [elbow]).collision[0]
    assert not among(now, [elbow + np.array([0, 0, 0.25])]).collision[0]


def test_an_arm_on_its_target_may_move_when_a_sphere_comes():
    now = begun(1).now
    now = now.toward(now.goal._replace(position=now.tool_position, rotation=now.tool_pose[:, :3, :3]))
    beside = [now.tool_position[0] + (0, 0.5, 0)]
    coming, going = (among(now, beside, [(0, speed, 0)]) for speed in (-0.3, 0.3))
    np.testing.assert_allclose(now.plant.allowed_speed(coming.scale)[0], now.plant.limits.speed)
    assert going.scale[0, 0] < 1e-6


def test_noise_and_delay_change_what_is_seen_and_not_what_is_true():
    exact, late, noisy = begun(64), begun(64, sphere_delay=0.1), begun(64, sphere_noise=0.005)
    position, velocity, _ = exact.measured.goal.spheres
    np.testing.assert_array_equal(noisy.now.goal.spheres.position, position)
    np.testing.assert_allclose(late.measured.goal.spheres.position, position - 0.1 * velocity)
    assert np.std(noisy.measured.goal.spheres.position - position) == pytest.approx(0.005, rel=0.15)
    assert (noisy.observe() != exact.observe()).any()


def test_the_spheres_are_drawn_among_a_cells_boxes():
    pictures = []
    for spheres in (0, 8):
        cell = {"boxes": [[-0.6, -2, 0, -0.5, 2, 2]], "spheres": spheres}
        with closing(gymnasium.make("UR10Avoid-v0", render_mode="rgb_array", **cell)) as env:
            env.reset(seed=0)
            pictures.append(env.render())
    assert (pictures[0] != pictures[1]).any(axis=-1).sum() > 200


@pytest.mark.parametrize("robot", ["ur10", "ur10e"])
def test_the_shipped_policies_dodge_and_come_back(robot):
    table = play(*actor("avoid", robot=robot, sphere_noise=0.005, sphere_delay=0.035), episodes=64, seed=3)
    assert table["is_success"].mean() >= 0.95
