import numpy as np
import pytest

from ur10_reach_env import load_policy
from ur10_reach_env.arms.delayed import DelayedArm
from ur10_reach_env.arms.mujoco import ARMS_IN_CACHE, MujocoArm
from ur10_reach_env.robots.joints import JOINT_RANGE
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.robots.motion import Limits, Reference
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene

UR10 = load_robot("ur10")
UPRIGHT = [0, -1.5, 0.5, -1.5, -1, 0]


@pytest.mark.parametrize(
    ("pose", "base_height", "touches"),
    [
        (UPRIGHT, 0.1, False),
        ([0, 0.4, 0, 0, 0, 0], 0.1, True),
        ([0, 0.4, 0, 0, 0, 0], 1, False),
        ([0, -1.5, 3, 0, 0, 0], 1, True),
        ([0, -1.5, 0.5, 1.5, 0, 0], 1, False),
    ],
    ids=["free", "ground", "raised", "folded", "wrist beside the forearm"],
)
def test_it_tells_contact_with_itself_and_the_ground(pose, base_height, touches):
    assert (
        MujocoArm(Scene.of(Cell(mounting_height=base_height)), 1, 0.08)
        .reset(np.arange(1), np.array([pose]))
        .collision[0]
        == touches
    )


@pytest.mark.parametrize("name", ["reach", "catch"])
def test_the_tool_stays_within_5_mm_of_physics_at_1_ms(name):
    policy = load_policy(name)
    env = policy.make_vec(16, hold=True)
    observation, info = env.reset(seed=5)
    fine = MujocoArm(
        Scene.of(Cell(mounting_height=policy.task.scene.mounting_height)),
        16,
        1 / policy.settings.action_cycle_rate,
        max_timestep=0.001,
    )
    fine.reset(np.arange(16), info["joint_positions"])
    for _ in range(90):
        observation, *_, info = env.step(policy(observation))
        joints = fine.step(env.unwrapped.episodes.now.arm.reference).position
        assert np.linalg.norm(fine.kinematics.tool_position(joints) - info["ee_position"], axis=1).max() < 0.005


@pytest.mark.parametrize("delay", [0.035, 0.08, 0.1])
def test_a_delayed_arm_is_where_its_reference_was_that_long_ago(delay):
    arm, limits = (
        DelayedArm(MujocoArm(Scene.of(Cell(mounting_height=1)), 1, 0.08), delay),
        Limits(UR10.speed, 14, 0.08, -JOINT_RANGE, JOINT_RANGE),
    )
    state = arm.reset(np.arange(1), np.array([UPRIGHT], dtype=float))
    for _ in range(12):
        state = arm.step(limits.advance(state.reference, np.eye(6)[:1]))
    assert (state.reference.position - state.position)[0, 0] == pytest.approx(delay, abs=1e-3)


def test_a_reset_leaves_the_other_arms_and_earlier_states_alone():
    arm = MujocoArm(Scene.of(Cell(mounting_height=1)), 2, 0.08)
    start = arm.reset(np.arange(2), np.array([UPRIGHT] * 2, dtype=float))
    moved = arm.step(Reference(start.position + 0.02, np.full((2, 6), 0.5)))
    after = arm.reset(np.array([1]), np.array([UPRIGHT], dtype=float))
    np.testing.assert_array_equal(after.position, [moved.position[0], UPRIGHT])
    np.testing.assert_array_equal(after.velocity, [moved.velocity[0], np.zeros(6)])
    np.testing.assert_array_equal(start.reference.position, [UPRIGHT] * 2)
    assert moved.reference.velocity.all()


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_arms_move_as_the_first_of_many_do(count):
    policy = load_policy("reach")
    few, many = policy.make_vec(count, hold=True), policy.make_vec(ARMS_IN_CACHE + 1, hold=True)
    few.reset(seed=3)
    seen, _ = many.reset(seed=3)
    for _ in range(80):
        actions = policy(seen)
        own, reward, *_, info = few.step(actions[:count])
        seen, rewards, *_, infos = many.step(actions)
        np.testing.assert_allclose(info["joint_positions"], infos["joint_positions"][:count], atol=1e-9)
        np.testing.assert_allclose(own, seen[:count], atol=1e-4)
        np.testing.assert_allclose(reward, rewards[:count], atol=1e-6)
