"""Free bodies, their ghosts and the fingers, in pictures and in RViz."""

from xml.etree import ElementTree

import numpy as np
import pytest

from ur10_reach_env.envs.environments import UR10Env
from ur10_reach_env.envs.rendering import free_solids
from ur10_reach_env.ros.deployment import viewed
from ur10_reach_env.ros.messages import solid_markers
from ur10_reach_env.scene.markers import fingers
from ur10_reach_env.scene.painter import Painter
from ur10_reach_env.scene.urdf import describe_robot


def started(**settings):
    env = UR10Env("rgb_array", **settings)
    env.reset(seed=0)
    return env


def pixels_of(channel, picture):
    """How many are clearly red (0) or green (1)."""
    picture = np.array(picture, dtype=int)
    return np.count_nonzero(picture[..., channel] - np.delete(picture, channel, axis=-1).max(axis=-1) > 25)


@pytest.mark.parametrize("task", ["push", "pick", "stack"])
def test_a_cube_and_its_ghost_are_seen_well_at_their_size(task):
    small, large = (started(task=task, object_size=size).render() for size in (0.03, 0.06))
    for channel in (0, 1):
        assert pixels_of(channel, large) > 2.5 * pixels_of(channel, small) > 2.5 * 200


def test_the_tee_and_its_ghost_have_their_parts_and_their_yaws():
    now = started(task="push", object="tee").episodes.now
    bar, stem, ghost_bar, ghost_stem = free_solids(now, 0)
    np.testing.assert_allclose([bar.position, ghost_bar.position], [now.body.position[0], now.target[0]])
    np.testing.assert_allclose(stem.position, bar.position - 0.06 * now.body.rotation[0, :, 1], atol=1e-9)
    assert ghost_stem.rpy == pytest.approx((0, 0, now.goal.extra["yaw"][0]))


def test_the_fingers_are_drawn_as_far_apart_as_they_are():
    env = started(task="pick")
    opened = env.render()
    for _ in range(10):
        env.step([0, 0, 0, 0, -1])
    now = env.episodes.now
    first, second = fingers(env.settings.scene, now.tool_pose[0], now.gripper_width[0])
    assert first.distance(second.position) - second.half_size[0] == pytest.approx(now.gripper_width[0])
    assert (env.render() != opened).any(axis=-1).sum() > 200


def test_a_painter_that_is_told_nothing_draws_the_free_bodies_where_the_scene_has_them():
    task = started(task="pick").episodes.task
    painter = Painter(task.scene)
    assert pixels_of(0, painter.paint(task.start_pose)) > pixels_of(0, painter.paint(task.start_pose, solids=[])) == 0


def test_rviz_gets_a_marker_for_each_solid_and_no_box_around_the_fingers():
    scene, now = viewed({"task": "stack"}), started(task="stack").episodes.now
    markers = solid_markers(free_solids(now, 0) + fingers(scene, now.tool_pose[0]))
    assert [each.ns for each in markers] == ["cube", "target", "lower_cube", "fingers", "fingers"]
    assert len({each.id for each in markers}) == 5 and markers[0].scale.x == pytest.approx(now.body_size[0, 0])
    tool = ElementTree.fromstring(describe_robot(scene)).find("link[@name='tool0']")
    assert len(tool.findall("visual")) == len(tool.findall("collision")) - 1
