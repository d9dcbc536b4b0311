"""The client's side of touching. ur10_reach_env's test_touch_physics.py has the physics, beside MuJoCo's."""

import numpy as np
import pytest

from gazebo_lockstep import Gripper, Touching

REST, UPRIGHT = [0, 0], [0, 0, 0, 1]
BRICK = """
<model name="brick"><pose>2 0 0.05 0 0 0</pose><link name="link">
  <inertial><mass>0.5</mass><inertia><ixx>0.001</ixx><iyy>0.001</iyy><izz>0.001</izz></inertia></inertial>
  <collision name="box"><geometry><box><size>0.1 0.1 0.1</size></box></geometry></collision>
</link></model>"""
TOUCHING = Touching("lower", ["brick"], [("brick", "ground"), ("lower", "brick")])


@pytest.fixture
def world(world):
    return world.replace("</world>", f"{BRICK}</world>")


def test_a_body_starts_as_the_world_has_it_and_then_as_it_is_placed(start, world):
    gazebo = start(world, touching=TOUCHING)
    state = gazebo.step(REST, REST, 0.2)
    assert not state.contact
    np.testing.assert_allclose(state.touch.poses, [[2, 0, 0.05, *UPRIGHT]], atol=2e-4)
    gazebo.place([[0.9, 0, 0.645, *UPRIGHT]], scale=[0.5], mass=[2], friction=[1])
    assert gazebo.step(REST, REST, 0.1).touch.poses[0, 0] == pytest.approx(2)
    for _ in range(2):
        assert not gazebo.reset(REST).touch.wrench.any()
        state = gazebo.step(REST, REST, 0.4)
        assert not state.contact
        np.testing.assert_allclose(state.touch.wrench, [0, 0, -20, 0, 8, 0], atol=0.01)
    gazebo.place([[0.3, 0, 0.645, *UPRIGHT]], scale=[0.5], mass=[2], friction=[1])
    gazebo.reset(REST)
    state = gazebo.step(REST, REST, 0.1)
    assert state.contact
    assert state.touch.peak_force == 0


def test_bad_input_is_refused(start, world):
    gazebo = start(world, touching=TOUCHING)
    good = {"poses": [[2, 0, 1, *UPRIGHT]], "scale": [1], "mass": [1], "friction": [1]}
    for bad in ({"poses": np.zeros((1, 7))}, {"scale": [1, 1]}, {"mass": [0]}, {"friction": [np.nan]}, {"width": -1}):
        with pytest.raises(ValueError, match="must"):
            gazebo.place(**good | bad)
    with pytest.raises(ValueError, match="without a gripper"):
        gazebo.grip(0)
    with pytest.raises(ValueError, match="positive speed"):
        Gripper(("left", "right"), 0, 40, 50)
    with pytest.raises(ValueError, match="not both"):
        start(world, touching=TOUCHING, ball="brick")


@pytest.mark.parametrize(
    ("touching", "reason"),
    [
        (Touching("hand", ["brick"]), "has no link 'hand'"),
        (Touching("lower", ["brick", "probe"]), "'probe' must be one link that is not static"),
        (Touching("lower"), "'brick' must be static, or named as a free body"),
        (Touching("lower", ["brick"], [("brick", "table")]), "has no model 'table'"),
    ],
)
def test_a_world_that_does_not_fit_is_refused(start, world, touching, reason):
    with pytest.raises(ValueError, match=reason):
        start(world, touching=touching)


def test_a_plugin_that_knows_nothing_of_touching_is_to_be_rebuilt(start, world, monkeypatch):
    monkeypatch.setattr(Touching, "settings", [])
    with pytest.raises(OSError, match=r"before things could touch.*rebuild the plugin"):
        start(world, touching=TOUCHING)
