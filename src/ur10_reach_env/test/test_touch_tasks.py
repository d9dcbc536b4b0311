import math
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from ur10_reach_env import Body, Goal, Placement, Task
from ur10_reach_env.envs.environments import UR10Env, UR10VectorEnv
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.mdp.touch.quantities import yaw_of

BENCH = {"name": "bench", "shape": "box", "size": [1.2, 1.2, 0.1], "position": [0.8, 0, -0.05]}
IDS = {"push": "UR10Push-v0", "pick": "UR10Pick-v0", "stack": "UR10Stack-v0"}


@pytest.mark.parametrize("task", IDS)
def test_objects_that_nothing_touches_stay_where_they_were_put(task):
    with gymnasium.make(IDS[task], object_noise=0) as env:
        _, first = env.reset(seed=1)
        for _ in range(25):
            *_, terminated, _, info = env.step(np.zeros(env.action_space.shape))
    assert not terminated
    assert info["peak_force"] == 0
    for name, pose in first["objects"].items():
        assert info["objects"][name] == pytest.approx(pose, abs=5e-4)


def test_reset_takes_a_target_for_the_object_and_push_lays_it_on_the_table():
    for task in ("pick", "push"):
        with UR10Env(task=task, object_size=0.04) as env:
            _, info = env.reset(seed=0, options={"target": (0.8, -0.1, 0.2)})
        assert info["target"] == pytest.approx((0.8, -0.1, 0.2 if task == "pick" else 0.02))
        assert info["distance"] == pytest.approx(math.dist(info["objects"]["cube"][:3], info["target"]))


def test_reset_refuses_joints_that_put_the_tool_into_an_object():
    with UR10Env(task="push") as env:
        _, info = env.reset(seed=0)
        joints = env.episodes.task.tool_at(info["objects"]["cube"][None, :3], np.zeros(1))[0]
        with pytest.raises(ValueError, match=r"'cube' begins .* inside the tool"):
            env.reset(seed=0, options={"joints": joints})


def test_the_commanded_situation_of_a_policy_has_the_noisy_objects():
    with UR10Env(task="pick") as env:
        env.reset(seed=0)
        seen, true = env.episodes.measured.commanded, env.episodes.now
    assert 0 < math.dist(seen.body.position[0], true.body.position[0]) < 0.01


@pytest.mark.parametrize(("aside", "height"), [(0, 0.005), (0.04, 0.055)])
def test_fingers_come_down_around_the_cube_and_stop_above_it_where_they_would_land_on_it(aside, height):
    with UR10Env(task="pick", object_size=0.05) as env:
        env.reset(seed=0)
        cube = env.episodes.now.body
        above = cube.position + aside * cube.rotation[..., 0] + np.array([0, 0, 0.2])
        env.reset(seed=0, options={"joints": env.episodes.task.tool_at(above, yaw_of(cube.rotation))[0]})
        for _ in range(60):
            *_, info = env.step(np.array([0, 0, -1, 0, 1]))
    assert info["peak_force"] == 0
    assert info["ee_position"][2] == pytest.approx(height, abs=0.003)


def test_settings_change_the_objects_and_the_area():
    settings = {"object_size": 0.05, "object_mass": [0.2, 0.3], "object_friction": 0.6, "area": [0.6, 0.1, 0.8, 0.3]}
    with UR10Env(task="stack", **settings) as env:
        for seed in range(10):
            _, info = env.reset(seed=seed)
            upper, lower = (pose[:3] for pose in info["objects"].values())
            assert math.dist(upper, lower) >= 0.1
            assert all(0.6 <= x <= 0.8 and 0.1 <= y <= 0.3 and z == pytest.approx(0.025) for x, y, z in (upper, lower))
            assert 0.2 <= info["object_mass"] <= 0.3
            assert info["object_friction"] == 0.6


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"task": "pick", "object_size": 0.08}, "too large for the robotiq-2f85"),
        ({"task": "stack", "gripper": "robotiq-hand-e"}, "too large for the robotiq-hand-e"),
        ({"task": "pick", "robot": "ur3e", "object_mass": 2.5}, "cannot carry"),
        ({"task": "push", "gripper": "robotiq-2f85"}, "pushes with a rod"),
        ({"task": "push", "tool_radius": 0}, "pushes with a rod"),
        ({"task": "pick", "action": "speeds"}, "cannot move the fingers"),
        ({"task": "push", "observation": ["finger_room"]}, "needs a gripper"),
        ({"task": "pick", "gripper": None}, "needs a gripper"),
        ({"task": "push", "area": [1.2, -0.2, 1.6, 0.2]}, "1.60, -0.20 is out of the UR10's reach"),
        ({"task": "push", "area": [0.8, 0, 0.6, 0.2]}, "lowest x, y"),
        ({"task": "stack", "area": [0.6, 0, 0.65, 0.05]}, "no room for two cubes"),
        ({"task": "pick", "bodies": [BENCH], "mounting_height": 0.7}, "'bench'.* name it as the table"),
        ({"task": "pick", "bodies": [BENCH], "table": "bnech"}, "did you mean 'bench'"),
        ({"task": "pick", "bodies": [BENCH], "table": "bench", "area": [0.5, 0, 0.7, 0.8]}, "is not on 'bench'"),
        ({"task": "pick", "bodies": [BENCH | {"rpy": [0, 0.02, 0]}], "table": "bench"}, "no level top"),
        ({"task": "pick", "table": "cube"}, "unknown table 'cube'"),
        ({"task": "reach", "object_noise": 0.01}, "the task reach has none"),
        ({"task": "push", "parameters": {"planar-twist": {"acceleration": 0}}}, "must be positive"),
        ({"task": "pick", "sim": "ros_control"}, "cannot be done through ROS"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(settings, reason):
    with pytest.raises(ValueError, match=reason):
        UR10Env(**settings)


@pytest.mark.parametrize(
    ("places", "reason"),
    [
        ([(0.6, 0, 0.02), (0.63, 0, 0.02)], "'block 1' begins 10 mm inside 'block 0'"),
        ([(0.6, 0, 0.01)], "'block 0' begins 10 mm inside the floor"),
        ([(0.6, 0.475, 0.02)], "'block 0' begins 15 mm inside 'post'"),
        ([(0.05, 0, 0.02)], "'block 0' begins .* inside the"),
        ([(2, 0, 0.02)], "'block 0' begins 2.00 m from the base, which is out of the arm's reach"),
    ],
)
def test_a_misplaced_free_body_is_refused(places, reason):
    class Blocks(Task):
        bodies = (
            Body("post", "box", (0.2, 0.04, 0.2), (0.6, 0.5, 0.1)),
            *(Body(f"block {k}", "box", (0.04, 0.04, 0.04), place, "free") for k, place in enumerate(places)),
        )

        def goal(self, time):
            return Goal(self.drawn["target"], body="block 0")

    with pytest.raises(ValueError, match=reason):
        UR10Env(task=Blocks)


@pytest.mark.parametrize(
    ("placement", "reason"),
    [
        (np.array([0.6, 0, 0.02]), "must give a Placement for 'block'"),
        (Placement(np.zeros((7, 2))), "the position of 'block' must be an array of shape"),
        (Placement(np.array([0.6, 0, np.nan])), "the position of 'block' must be finite"),
        (Placement(np.array([0.6, 0, 0.02]), mass=-1), "the mass of 'block' must be positive"),
    ],
)
def test_a_wrong_placement_is_refused(placement, reason):
    class Block(Task):
        bodies = (Body("block", "box", (0.04, 0.04, 0.04), kind="free"),)

        def placements(self):
            return {"block": placement}

    with pytest.raises(ValueError, match=reason):
        UR10Env(task=Block)


def test_a_ball_on_a_small_arms_paddle_is_within_its_reach():
    UR10Env(task=str(Path(__file__).parents[3] / "examples/paddle.py"), robot="ur3e").close()


@pytest.mark.parametrize("contacts", [("tool", "floor"), (("tool", "floor", "ball"),)])
def test_contacts_that_are_not_pairs_are_refused(contacts):
    with pytest.raises(ValueError, match="tuple of pairs"):
        type("Wiping", (Task,), {"contacts": contacts})


@pytest.mark.parametrize("task", IDS)
def test_the_shipped_policy_works_on_a_bench_that_the_cell_describes(task):
    bench = BENCH | {"position": [0.9, 0, 0.03]}
    result = evaluate_policy(task, robot="ur5e", bodies=[bench], mounting_height=0.7, table="bench", episodes=16)
    assert result["success_rate"] > 0.85


def test_a_twist_moves_the_tool_along_its_own_axes():
    with closing(UR10VectorEnv(3, task="pose", action="twist")) as env:
        env.reset(seed=0)
        start = env.episodes.now.tool_pose
        for _ in range(10):
            env.step(np.eye(3, 6) * 0.5)
        moved = np.linalg.inv(start) @ env.episodes.now.tool_pose
    assert moved[:, :3, 3] == pytest.approx(np.eye(3) * 0.044, abs=0.005)
    assert moved[:, :3, :3] == pytest.approx(np.tile(np.eye(3), (3, 1, 1)), abs=0.003)


@pytest.mark.parametrize(
    "joints",
    [
        (0, -1, 0, -1.57, -1.57, 0),
        (0, -1.7, 1.7, -1.57, 0, 0),
        (0, -1.57, 0, -1.57, 0, 0),
        (6.2, -1.7, 1.7, -1.57, -1.57, 6.2),
    ],
    ids=["elbow", "wrist", "shoulder", "limits"],
)
def test_a_held_twist_neither_shakes_nor_passes_a_limit_at_a_singular_pose(joints):
    action = np.random.default_rng(0).uniform(-1, 1, (32, 6))
    with closing(UR10VectorEnv(32, task="reach", action="twist", mounting_height=1, max_steps=99)) as env:
        env.reset(seed=0, options={"joints": joints})
        limits, references, alive = env.episodes.task.plant.limits, [], np.ones(32, dtype=bool)
        for _ in range(50):
            *_, terminated, _, _ = env.step(action)
            alive &= ~terminated
            references.append(env.episodes.now.arm.reference)
    position, velocity = np.swapaxes(references, 0, 1)[:, :, alive]
    assert alive.sum() > 16
    assert ((limits.lower <= position) & (position <= limits.upper)).all()
    assert (np.abs(velocity) <= limits.speed + 1e-9).all()
    reversals = (velocity[1:] * velocity[:-1] < -(0.05**2)).sum(axis=0)
    assert reversals.max() <= 3
