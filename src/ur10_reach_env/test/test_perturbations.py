from contextlib import closing

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_training.run import Run
from ur10_reach_env import load_policy
from ur10_reach_env.arms.base import Dynamics
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.arms.servo import saturate, stiffness_of
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.training.presets import HARDENING
from ur10_reach_env.training.recipes import Recipe

REACH = "ur10_reach_env:UR10Reach-v0"
BENT, STRETCHED = (0, -1.1, 2.3, -2.4, -1.6, 0), (0, 0.2, 0, -1.5, -1.5, 0)
SWING = np.repeat([[[0.5, -1, -1, 0.3, 0.3]], [[0, 0, 0, 0, 0]]], (10, 20), axis=0)
EVERYTHING = {
    "joint_noise": 0.01,
    "target_noise": 0.01,
    "delay": (0, 0.1),
    "speed_limit": (0.5, 1),
    "mass_scale": (0.8, 1.2),
    "payload": (0, 5),
    "gain_scale": (0.8, 1.2),
    "random_torque": 0.2,
}


@pytest.fixture(scope="module")
def gazebo():
    with closing(GazeboArm(Scene.of(Cell(mounting_height=1)), 1, 1 / 30)) as arm:
        yield arm


def swing(arm, pose, **perturbations):
    """The tool's path and the observations, at full acceleration and then braking."""
    arm.dynamics, arm.torques = Dynamics(np.ones((1, 6)), np.zeros(1), np.ones((1, 6))), np.zeros((1, 6))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ur10_reach_env.envs.episodes.make_arm", lambda *_: arm)
        episodes = Episodes(EnvSettings.parse({"task": "catch", "start_pose": pose} | perturbations), 1)
    episodes.draw_from(np.random.default_rng(0))
    episodes.reset(np.arange(1), {"target": [-1, 1, 0.5]})
    path, seen = [], []
    for action in SWING:
        episodes.step(action)
        path.append(episodes.now.tool_position)
        seen.append(episodes.observe())
    return {"motion": np.array(path), "observation": np.array(seen)}


@pytest.mark.parametrize(
    ("pose", "perturbation", "changed", "least"),
    [
        (BENT, {"joint_noise": 0.001}, "observation", 0.01),
        (BENT, {"target_noise": 0.002}, "observation", 0.005),
        (BENT, {"delay": 0.035}, "motion", 0.05),
        (BENT, {"speed_limit": 0.5}, "motion", 0.1),
        (BENT, {"mass_scale": 1.2}, "motion", 0.0001),
        (BENT, {"payload": 2}, "motion", 0.0003),
        (BENT, {"gain_scale": 0.2}, "motion", 0.003),
        (BENT, {"random_torque": 0.2, "torque_per": "episode"}, "motion", 0.0003),
        (BENT, {"random_torque": 0.2, "torque_per": "step"}, "motion", 0.0002),
        (STRETCHED, {"mass_scale": 1.2}, "motion", 0.03),
        (STRETCHED, {"payload": 2}, "motion", 0.05),
    ],
    ids=str,
)
def test_each_perturbation_changes_as_much_in_both_simulators(gazebo, pose, perturbation, changed, least):
    on_mujoco, on_gazebo = (
        np.linalg.norm(swing(arm, pose, **perturbation)[changed] - swing(arm, pose)[changed], axis=-1).max()
        for arm in (MujocoArm(Scene.of(Cell(mounting_height=1)), 1, 1 / 30), gazebo)
    )
    assert on_gazebo > least
    assert on_mujoco == pytest.approx(on_gazebo, rel=0.25)


def test_a_restarted_gazebo_is_still_perturbed(gazebo):
    before = swing(gazebo, STRETCHED, payload=2)["motion"]
    gazebo.servers[0].close()
    np.testing.assert_array_equal(swing(gazebo, STRETCHED, payload=2)["motion"], before)


@given(st.integers(0, 1000), st.sampled_from([0.002, 0.033, 0.08]))
def test_saturated_joints_give_their_limit_and_the_others_their_demand(seed, tick):
    rng = np.random.default_rng(seed)
    links = np.tril(rng.uniform(-1, 1, (8, 6, 6))) * [2, 2, 1, 0.1, 0.1, 0.1]
    effort, stiffness = load_robot("ur10").effort, stiffness_of(load_robot("ur10"))
    mass, damping = links.mT @ links + 0.1 * np.eye(6), np.tile(stiffness * tick, (8, 1))
    load, demand = rng.uniform(-1, 1, (8, 6)) * effort, rng.uniform(-1, 1, (8, 6)) * stiffness
    acceleration, excess = saturate(mass, load, demand, damping, effort)
    torque = np.vecdot(mass, acceleration[:, None]) + load
    np.testing.assert_allclose(torque, np.clip(demand - damping * acceleration, -effort, effort), atol=1e-6)
    np.testing.assert_allclose(torque + excess, demand - damping * acceleration, atol=1e-6)


def test_a_seed_repeats_the_perturbations_and_keeps_its_targets():
    def run(seed, **perturbations):
        env = gymnasium.make_vec(REACH, 3, max_steps=4, **perturbations)
        env.reset(seed=seed)
        steps = [env.step(np.full((3, 5), 0.3)) for _ in range(12)]
        return np.array([step[0] for step in steps]), np.array([step[4]["target"] for step in steps])

    (seen, targets), (again, _), (ideal, ideal_targets) = run(1, **EVERYTHING), run(1, **EVERYTHING), run(1)
    np.testing.assert_array_equal(seen, again)
    np.testing.assert_array_equal(targets, ideal_targets)
    assert not np.allclose(seen, ideal, atol=0.01)


def test_each_episode_draws_its_own_arm_and_leaves_the_others_theirs():
    env = gymnasium.make_vec(REACH, 2, payload=(0, 10), autoreset_mode="Disabled")

    def sag():
        return [env.step(np.zeros((2, 5)))[4]["ee_position"][:, 2] for _ in range(10)][-1]

    env.reset(seed=0)
    first = sag()
    env.reset(options={"reset_mask": np.array([True, False])})
    second = sag()
    assert min(abs(first[0] - first[1]), abs(first[0] - second[0])) > 1e-6
    assert second[1] == pytest.approx(first[1], abs=1e-8)


@pytest.mark.parametrize("noise", [{"target_noise": 0.05}, {"joint_noise": 0.1}])
def test_noise_reaches_observation_and_command_but_not_the_outcome(noise):
    env = gymnasium.make_vec(REACH, 64, threshold=0.001, observation=["remaining"], **noise)
    tool = env.reset(seed=0)[1]["ee_position"]
    env.reset(options={"target": tool})
    observation, reward, *_, info = env.step(np.zeros((64, 5)))
    assert info["is_success"].all() and np.abs(reward).max() < 1e-6
    assert observation[:, 0].mean() > 0.025  # Half the distance.

    # Right on its target, an arm that knew the truth would be allowed no speed.
    env.reset(options={"target": tool})
    assert env.step(np.ones((64, 5)))[4]["joint_velocities"][:, 0].mean() > 0.1


@pytest.mark.parametrize("task", ["reach", "catch"])
def test_the_worst_levels_keep_the_physics_finite(task):
    worst = {"mass_scale": (0.25, 1), "payload": (0, 30), "gain_scale": (0.001, 1), "random_torque": 1}
    policy = load_policy(task)
    env = policy.make_vec(128, **worst)
    observation, _ = env.reset(seed=0)
    for _ in range(60):
        observation, *_, info = env.step(policy(observation))
        assert np.abs(info["joint_velocities"]).max() < 200


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sim": "ros_control", "delay": 0.03}, "a real arm is never perturbed: set delay 0"),
        ({"sim": "remote", "address": "localhost:1", "payload": 2}, "use sim mujoco or gazebo for payload"),
        ({"mass_scale": (1.2, 0.8)}, "mass_scale: .* the lower bound first"),
        ({"payload": -1}, "payload: must lie between 0 and 30"),
        ({"target_noise": float("nan")}, "target_noise"),
    ],
)
def test_what_cannot_be_done_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        EnvSettings.parse(settings)


def test_an_arm_that_turns_out_to_be_real_is_not_perturbed(monkeypatch):
    monkeypatch.setattr(MujocoArm, "real", True)
    with pytest.raises(ValueError, match="a real arm is never perturbed: set speed_limit 1"):
        load_policy("reach").make_env(speed_limit=0.5)


@pytest.mark.parametrize(
    ("arm", "expected"),
    [
        ({"sim": "mujoco"}, {*HARDENING, "payload"}),
        ({"sim": "gazebo"}, {*HARDENING, "payload"}),
        ({"sim": "remote", "address": "localhost:1"}, {"delay", "target_noise"}),
        ({"sim": "remote", "address": "localhost:1", "allow_exploration": True}, set()),
        ({"sim": "ros_control", "allow_exploration": True}, set()),
        ({"preset": "published"}, set()),
    ],
)
def test_a_recipe_hardens_as_far_as_its_arm_can_and_is_stored_so(tmp_path, arm, expected):
    recipe = Recipe.resolve(arm)
    assert recipe.training_env().perturbations.perturbed == expected
    Run(tmp_path).write_settings(recipe.as_json())
    assert Recipe.resolve(Run(tmp_path).read_settings()).training_env() == recipe.training_env()


def test_a_users_own_training_perturbation_is_refused_on_a_real_arm():
    with pytest.raises(ValueError, match="a real arm is never perturbed"):
        Recipe.resolve({"sim": "ros_control", "allow_exploration": True, "delay": (0, 0.05)}).training_env()
