from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ur10_reach_env import load_policy
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.envs.policy_region import policy_region
from ur10_reach_env.envs.settings import ArmSettings, EnvSettings
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.lockstep import GuardedArm
from ur10_reach_env.guard.region import Region
from ur10_reach_env.guard.reset import move_to
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.joints import JOINT_RANGE
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.distances import CollisionSpheres, Spheres
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.registry import TASKS

UR10 = load_robot("ur10")
PERIOD = 0.04
OVER_TABLE = np.array(TASKS["reach-eval"].start)
FAST = {"max_tool_speed": 20, "max_joint_acceleration": 14, "mounting_height": 0.1}
DOWN = np.array([0, 1.0, 0, 0, 0, 0])
TURN = np.array([1.0, 0, 0, 0, 0, 0])
HOVER = str(Path(__file__).parents[3] / "examples/own_task.py")


def guard_of(region=None, **values):
    return Guard(RealArmSettings.among(values.items()), Scene.of(Cell.among(values.items())), PERIOD, region)


class Rig:
    def __init__(self, pose=OVER_TABLE, guard=None, **values):
        self.guard = guard or guard_of(**values)
        self.arm = GuardedArm(make_arm(ArmSettings(), self.guard.scene, 1, PERIOD), self.guard)
        self.states = [self.arm.reset(np.arange(1), pose[None])]

    def step(self, velocity, cycles=1):
        for _ in range(cycles):
            self.states.append(self.arm.step(Reference(self.states[-1].position, velocity[None])))
        return self.reference

    @property
    def reference(self):
        return Reference(*np.array(self.states[-1].reference)[:, 0])

    @property
    def touched(self):
        return any(state.collision[0] for state in self.states)

    def path(self):
        return np.concatenate([state.position for state in self.states])

    def tool_path(self, offset=(0, 0, 0)):
        return (self.guard.kinematics.tool_pose(self.path()) @ [*offset, 1])[:, :3]


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([0.25, 1, 20]), st.sampled_from([2, 5, 14]))
def test_bang_bang_actions_touch_nothing_and_keep_every_limit(seed, tool_speed, acceleration):
    rng, tip = np.random.default_rng(seed), (0, 0.05, 0.2)
    limits = {"max_tool_speed": tool_speed, "max_joint_acceleration": acceleration}
    rig = Rig(**FAST | limits, tool_offset=tip, tool_radius=0.03)
    for _ in range(15):
        rig.step(2 * UR10.speed * rng.choice([-1, 1], 6), rng.choice([1, 5, 40]))
    velocity = np.concatenate([state.reference.velocity for state in rig.states])
    assert not rig.touched
    assert np.ptp(rig.path(), axis=0).max() > 0.2
    assert (np.abs(rig.path()) < JOINT_RANGE).all()
    assert (np.abs(velocity) <= UR10.speed).all()
    assert np.abs(np.diff(velocity, axis=0)).max() <= acceleration * PERIOD
    assert rig.tool_path(tip)[:, 2].min() > -0.1 + 0.03
    for offset in ((0, 0, 0), tip):
        assert np.linalg.norm(np.diff(rig.tool_path(offset), axis=0), axis=1).max() <= tool_speed * PERIOD


def test_by_default_the_arm_is_slow_and_stays_above_its_base():
    rig = Rig()
    rig.step(2 * DOWN, 150)
    assert 0.015 < rig.tool_path()[:, 2].min() < 0.05
    assert 0.2 < np.linalg.norm(np.diff(rig.tool_path(), axis=0), axis=1).max() / PERIOD <= 0.25
    assert "floor" in rig.guard.obstacle


def test_a_motion_that_is_slowed_keeps_its_direction():
    wanted = np.array([2, -1, 0.5, 3, -2, 0])
    rig = Rig()
    for _ in range(10):
        velocity = rig.step(wanted).velocity
        np.testing.assert_allclose(velocity / velocity[0], wanted / wanted[0], atol=1e-9)


def test_full_speed_ends_before_a_thin_wall_and_the_arm_can_leave_it():
    rig = Rig(**FAST, boxes=[(-2, 0.7, -1, 2, 0.701, 2)], pose=OVER_TABLE + np.array([-1.5, 0.4, -0.5, 0, 0, 0]))
    rig.step(UR10.speed * TURN, 40)
    assert max(state.velocity[0, 0] for state in rig.states) > 2
    assert 0.5 < rig.tool_path()[:, 1].max() < 0.68
    assert "box 1" in rig.guard.obstacle
    assert rig.step(-TURN, 10).velocity[0] == pytest.approx(-1)


def test_an_arm_that_starts_too_near_can_leave_but_not_come_nearer():
    height = UR10.kinematics.tool_position(OVER_TABLE[None])[0, 2]
    rig = Rig(**FAST, boxes=[(0.4, -1, 0, 1, 1, height - 0.01)])
    rig.step(DOWN, 10)
    assert rig.tool_path()[:, 2].min() > height - 1e-3
    rig.step(-DOWN, 10)
    assert rig.tool_path()[-1, 2] > height + 0.1


@pytest.mark.parametrize(
    ("target", "reason"),
    [((np.nan, 0, 1), "not finite"), ((1.5, 0, 0.1), "out of reach"), ((1, 0, 0), "floor"), ((0, 1, 0.5), "box 1")],
)
def test_an_unreachable_target_is_named(target, reason):
    guard = guard_of(boxes=[(-1, 0.9, 0, 1, 1.1, 1)])
    with pytest.raises(ValueError, match=reason):
        guard.check_target(np.array(target))


def test_a_bent_tool_is_kept_from_the_wrist():
    rig = Rig(
        **FAST, tool_offset=(0, 0.12, -0.06), tool_radius=0.02, pose=np.array([0, -1.55, 1.2, -1.6, 0, np.pi / 2])
    )
    rig.guard.check_pose(rig.reference.position)
    rig.step(2 * np.eye(6)[5], 60)
    assert "the tool would come too near wrist" in rig.guard.obstacle
    assert min(rig.guard.clearance.distances(joints).min() for joints in rig.path()) > 0


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ((1.33, 0, 0.127), "out of reach"),
        ((0, 0.3, 1.33), "from the base"),
        ((0, 0.05, 1), "axis"),
    ],
)
def test_a_target_outside_the_policy_s_region_is_refused(target, reason):
    region = Region.around(load_policy("reach").task.region.sample(np.random.default_rng(0), 4096))
    with pytest.raises(ValueError, match=reason):
        guard_of(region, mounting_height=1).check_target(np.array(target))


@pytest.mark.parametrize(
    ("task", "inside", "outside"),
    [
        (
            {"task": HOVER},
            [(0.6, -0.3, 0.3), (0.6, 0.3, 0.33)],
            [(-0.6, -0.3, 0.3), (0.6, -0.3, 0.45), (0.6, 0.6, 0.3)],
        ),
        ({"target_region": (0.4, -0.3, 0.2, 0.8, 0.3, 0.5)}, [(0.83, 0, 0.2)], [(0, 0.6, 0.3), (0.6, 0, 0.1)]),
    ],
)
def test_a_region_on_one_side_of_the_base_holds_on_that_side_only(task, inside, outside):
    region = policy_region(EnvSettings.parse(task).make_task())
    assert [region.objection(np.array(target)) for target in inside] == [""] * len(inside)
    assert all("is not between" in region.objection(np.array(target)) for target in outside)


def test_limits_below_the_policy_s_are_named():
    trained = load_policy("catch").task.plant.limits
    assert "is 5 rad/s^2, not 14" in guard_of(max_tool_speed=4).shortfall(trained)
    assert "max_tool_speed is 0.25" in guard_of(max_joint_acceleration=14).shortfall(trained)
    assert not guard_of(**FAST).shortfall(trained)


@pytest.mark.parametrize("name", ["reach", "reach-eval", "catch", "pose"])
@pytest.mark.parametrize("robot", ["ur10", "ur3e", "ur30"])
def test_a_simulator_s_guard_allows_the_whole_task(name, robot):
    task = EnvSettings.parse({"task": name, "robot": robot}).make_task()
    region = policy_region(task)
    guard = Guard(RealArmSettings(simulator="robot_server"), task.scene, PERIOD, region)
    guard.check_pose(np.array(task.start_pose))
    for target in task.region.sample(np.random.default_rng(0), 500):
        guard.check_target(target)


def test_a_reset_goes_around_a_box_and_ends_at_rest_on_its_pose():
    start, goal = OVER_TABLE - TURN, OVER_TABLE + TURN
    rig = Rig(start, **FAST, boxes=[(0.55, -0.1, -0.1, 1, 0.1, 0.6)])
    assert rig.guard.clearance.along_line(start, goal)
    move_to(rig.guard, goal, rig.reference, rig.step)
    np.testing.assert_allclose(rig.reference, [goal, np.zeros(6)], atol=1e-5)
    assert min(rig.guard.clearance.distances(joints).min() for joints in rig.path()) > 0
    assert max(np.abs(state.velocity / UR10.speed).max() for state in rig.states) < 0.21


@pytest.mark.parametrize(
    ("values", "goal", "error", "reason"),
    [
        ({"reset_timeout": 1}, OVER_TABLE + TURN, TimeoutError, "reset_timeout"),
        ({}, OVER_TABLE + DOWN, ValueError, "floor"),
        ({}, OVER_TABLE + 7 * TURN, ValueError, "range"),
    ],
)
def test_a_reset_that_cannot_be_done_says_why(values, goal, error, reason):
    rig = Rig(**values)
    with pytest.raises(error, match=reason):
        move_to(rig.guard, goal, rig.reference, rig.step)


def test_the_shipped_policy_arrives_at_the_cautious_defaults():
    policy = load_policy("reach")
    with policy.make_env(max_steps=750, threshold=0.01) as env:
        episodes = env.unwrapped.episodes
        episodes.arm = GuardedArm(episodes.arm, Guard(RealArmSettings(), Scene.of(Cell()), episodes.arm.period))
        for target in ((0.8, 0.3, 0.2), (-0.4, -0.7, 0.6)):
            (observation, info), ended = env.reset(options={"target": target}), False
            while not ended:
                observation, _, terminated, truncated, info = env.step(policy(observation))
                ended = terminated or truncated
            assert info["is_success"]


def test_lower_joint_speeds_hold_for_commands_and_resets_and_are_stated():
    guard = Guard(RealArmSettings(max_tool_speed=20, reset_speed=1), Scene.of(Cell()), PERIOD, joint_speed=0.15)
    rig = Rig(guard=guard)
    rig.step(UR10.speed * TURN, 30)
    move_to(guard, OVER_TABLE, rig.reference, rig.step)
    assert 0.14 < max(np.abs(state.reference.velocity).max() for state in rig.states) <= 0.15
    assert "0.15" in guard.summary() and "0.15" in guard.shortfall(load_policy("reach").task.plant.limits)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"sim": "gazebo", "max_tool_speed": 1}, "needs sim 'ros_control'"),
        ({"boxes": [(0, 0, 0, 500, 500, 500)]}, "metres"),
        ({"boxes": [(1, 0, 0, 0, 1, 1)]}, "lowest"),
        ({"tool_offset": (0, 0, 150), "tool_radius": 0.1}, "metres"),
        ({"tool_offset": (0, 0, 0.1)}, "tool_radius"),
        ({"max_tool_speed": float("nan")}, "max_tool_speed"),
    ],
)
def test_bad_settings_are_refused(values, reason):
    with pytest.raises(ValueError, match=reason):
        EnvSettings.parse({"sim": "ros_control"} | values)


def cell_of(robot):
    """With a thin wall, a crate and a post."""
    reach = load_robot(robot).reach
    boxes = [(-0.5, -1.5, -0.1, -0.49, 1.5, 1.5), (0.45, 0.25, 0, 0.9, 0.7, 0.25), (0.55, -0.5, 0, 0.6, -0.45, 1.2)]
    tool = {"tool_offset": (0, 0, 0.12 * reach), "tool_radius": 0.04 * reach}
    return {"robot": robot, "boxes": np.multiply(boxes, reach).tolist(), "simulator": "robot_server", **tool}


@pytest.mark.parametrize("robot", ["ur3e", "ur20"])
def test_hostile_actions_touch_nothing_in_a_cell(robot):
    rng, rig, hindered = np.random.default_rng(0), Rig(np.array(TASKS["pose"].start), **cell_of(robot)), set()
    for _ in range(60):
        rig.step(load_robot(robot).speed * rng.choice([-1, 1], 6), rng.choice([1, 5, 40]))
        hindered.add(rig.guard.obstacle.rpartition("near ")[2])
    assert not rig.touched
    assert {"box 2", "the floor"} <= hindered


def test_a_stretched_ur20_stops_above_the_floor_although_its_shoulder_cannot_give_the_task_s_acceleration():
    rig = Rig(np.array([0, -1.5, 0, -1.57, 0, 0]), robot="ur20", simulator="robot_server")
    rig.step(3 * DOWN, 40)
    assert "floor" in rig.guard.obstacle
    assert not rig.touched
    assert max(np.abs(state.position - state.reference.position).max() for state in rig.states) < 0.005


def test_a_reset_finds_its_way_round_a_post_that_it_cannot_reach_over():
    start, goal = (np.array([base, -0.9, 1.2, -1.87, -1.57, 0]) for base in (-1.4, -0.3))
    rig = Rig(start, **cell_of("ur5e"))
    assert "box 3" in rig.guard.in_the_way(start, goal)
    move_to(rig.guard, goal, rig.reference, rig.step)
    np.testing.assert_allclose(rig.reference.position, goal, atol=1e-5)
    assert not rig.touched


def least_gap(rig, sphere):
    own = CollisionSpheres.of(rig.guard.scene)
    return own.passing(own.centres(rig.guard.kinematics.frames(rig.path())), sphere)[0].size.min(axis=(0, 1))


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_the_arm_never_moves_into_a_sphere(seed):
    rng, rig = np.random.default_rng(seed), Rig(**FAST)
    places = UR10.kinematics.tool_position(OVER_TABLE + np.outer([-0.6, 0.6], TURN)) + rng.normal(0, 0.03, (2, 3))
    spheres = Spheres(places[None], np.zeros((1, 2, 3)), rng.uniform(0.01, 0.12, (1, 2)))
    rig.arm.heed(spheres)
    rig.step(UR10.speed * TURN * rng.choice([-1, 1]), 20)
    for _ in range(8):
        rig.step(UR10.speed * rng.choice([-1, 1], 6), rng.choice([1, 5, 20]))
    assert 0.015 < least_gap(rig, spheres).min() < 0.06


def test_an_arm_may_flee_from_a_sphere_that_is_upon_it():
    rig = Rig(**FAST)
    place = UR10.kinematics.tool_position((OVER_TABLE + 0.15 * TURN)[None])
    sphere = Spheres(place[None], np.array([[[0, -0.4, 0]]]), np.array([[0.1]]))
    rig.arm.heed(sphere)
    assert least_gap(rig, sphere)[0] < 0.01
    assert rig.step(-TURN, 3).velocity == pytest.approx(-TURN)
