import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_training.policy import FUNCTIONS, Network, Scaling
from ur10_reach_env import Task, load_policy, term
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.export import MEANINGS, OUTPUTS, export_policy, inputs_of
from ur10_reach_env.envs.policy import SHIPPED, Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import play
from ur10_reach_env.mdp import observations
from ur10_reach_env.mdp.interface import Interface
from ur10_reach_env.robots.geometry import quaternion_of
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.robots.motion import Reference

ROOT = Path(__file__).parents[3]
TERMS = [each.name for each in observations.ALL if each not in observations.SPHERES]
CELL = {"robot": "ur10e", "tool_offset": (0, 0, 0.15), "tool_radius": 0.04, "boxes": [(0.4, -0.02, 0, 1.3, 0.02, 0.3)]}
BODIES = [
    {"name": "pole", "shape": "cylinder", "size": (0.1, 2), "position": (0.6, 0.5, 0.5), "rpy": (0.3, 0.2, 0)},
    {"name": "wall", "shape": "box", "size": (0.1, 3, 3), "position": (-0.05, 0, 1.5), "frame": "room"},
]


def random_policy(activation="relu", squash="tanh", **settings):
    rng, settings = np.random.default_rng(0), EnvSettings.parse(settings)
    task, interface = checked_task(settings.kind, settings.task, settings.scene)
    inputs = len(interface.low)
    shapes = (inputs, 16), (16, task.plant.joints)
    layers = [tuple(rng.normal(0, 0.2, size).astype(np.float32) for size in (shape, shape[1])) for shape in shapes]
    scaling = Scaling(*rng.uniform((-1, 0.5, 1), (1, 2, 3), (inputs, 3)).T.astype(np.float32))
    return Policy(Network(layers, activation, squash, scaling), settings)


def exported(policy, folder, **overrides):
    """Its command for a situation, from the file alone."""
    onnx.checker.check_model(export_policy(policy, folder / "policy.onnx", **overrides), full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "policy.onnx", options)

    def command(now):
        values = {
            "joint_positions": now.arm.position,
            "joint_velocities": now.arm.velocity,
            "reference_positions": now.arm.reference.position,
            "reference_velocities": now.arm.reference.velocity,
            "target": now.target,
            "target_orientation": None if now.goal.rotation is None else quaternion_of(now.goal.rotation),
            "target_velocity": now.target * 0 if now.goal.velocity is None else now.goal.velocity,
        }
        feed = {port.name: values[port.name].astype(np.float32) for port in session.get_inputs()}
        return Reference(*np.array(session.run(None, feed), dtype=float))

    command.session = session
    return command


def test_the_history_goes_round_through_the_file_and_a_senseless_input_clears_it(tmp_path):
    policy = random_policy(task="pose", history=3)
    session, env = exported(policy, tmp_path).session, policy.make_vec(2)
    observation, history = env.reset(seed=0)[0], np.zeros((2, policy.network.inputs * 2 // 3))
    for _ in range(5):
        values = inputs_of(env.episodes.now) | {"history": history}
        feed = {port.name: values[port.name].astype(np.float32) for port in session.get_inputs()}
        *command, history = session.run(None, feed)
        observation = env.step(policy(observation))[0]
        np.testing.assert_allclose(command, env.episodes.now.arm.reference, atol=1e-3)
    feed["target"][0] = np.nan
    assert session.run(["next_history"], feed)[0].any(axis=1).tolist() == [False, True]


def test_a_task_with_a_memory_is_refused(tmp_path):
    with pytest.raises(ValueError, match="also has the memory passed"):
        export_policy(random_policy(task=str(ROOT / "examples/waypoints.py")), tmp_path / "policy.onnx")


@pytest.mark.parametrize("name", [name for name in ("reach", "catch", "pose") if (SHIPPED / f"{name}.npz").exists()])
def test_in_a_closed_loop_the_file_settles_as_the_policy_does(name, tmp_path, monkeypatch):
    policy = load_policy(name)
    settings = EnvSettings.parse(policy.env_settings(hold=True, chain=0, max_steps=150))
    own, command = play(policy, settings, 32), exported(policy, tmp_path)
    monkeypatch.setattr(Interface, "command", lambda _, now, __: command(now))
    theirs = play(lambda seen: np.zeros((len(seen), policy.task.plant.joints)), settings, 32)
    assert theirs["is_success"].tolist() == own["is_success"].tolist()
    assert np.median(np.abs(theirs["distance"] - own["distance"])) < 1e-5


@pytest.mark.parametrize(
    "settings",
    [
        {"task": "pose", "target_speed": 0.2, "observation": TERMS, **CELL},
        {"task": "pose", "gripper": "robotiq-2f85", "base_pose": (0, 0, 1, 0, 1.57, 0), "bodies": BODIES},
        {"task": "reach", "observation": ["version_1"], "action": "speeds-1"},
        {"task": "reach", "preset": "published"},
        {"task": "catch", "preset": "published", "target_frame": "base"},
        {"task": "reach", "robot": "ur3e", "action": "velocities", "joint_limits": [(-3, 3)] * 6},
    ],
)
@pytest.mark.parametrize("arms", [1, 6, 40])
def test_every_term_and_action_gives_the_same_command(settings, arms, tmp_path):
    policy = random_policy(**settings)
    command = exported(policy, tmp_path)
    with closing(UR10VectorEnv(arms, start_anywhere=1, **settings)) as env:
        seen, _ = env.reset(seed=0)
        for _ in range(10):
            now, action = env.episodes.now, policy(seen)
            np.testing.assert_allclose(command(now), env.episodes.interface.command(now, action), atol=2e-4)
            seen, *_ = env.step(action)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_activation_is_exported(function, tmp_path):
    policy = random_policy(function, task="catch", preset="published", max_acceleration=100)
    with closing(policy.make_env()) as env:
        seen, episodes = env.reset(seed=0)[0], env.unwrapped.episodes
        expected = episodes.interface.command(episodes.now, policy(seen[None]))
        np.testing.assert_allclose(exported(policy, tmp_path)(episodes.now), expected, atol=1e-4)


def test_the_file_says_what_it_is_for(tmp_path):
    session = exported(random_policy(task="pose", robot="ur5e"), tmp_path, action_cycle_rate=125).session
    about = session.get_modelmeta().custom_metadata_map
    assert (about["robot"], about["action_cycle_rate"], about["joint_names"]) == ("ur5e", "125", ",".join(JOINTS))
    assert [(port.name, port.shape[1]) for port in session.get_inputs()[4:]] == [
        ("target", 3),
        ("target_orientation", 4),
        ("target_velocity", 3),
    ]
    assert "No guard" in session.get_modelmeta().description


def test_each_node_has_a_name_of_its_own_as_older_runtimes_need(tmp_path):
    names = [node.name for node in export_policy(random_policy(), tmp_path / "policy.onnx").graph.node]
    assert all(names) and len(set(names)) == len(names)


@pytest.fixture(scope="module")
def second_arm(tmp_path_factory):
    """Of two like arms on the move: the outputs for the second with some inputs changed, and those of braking."""
    policy = random_policy(task="pose")
    session = exported(policy, tmp_path_factory.mktemp("export")).session
    start, limits = policy.task.start_pose, policy.task.plant.limits
    rows = {
        **dict.fromkeys(("joint_positions", "reference_positions"), start),
        **dict.fromkeys(("joint_velocities", "reference_velocities"), np.full(6, 0.9)),
        "target": (0.6, 0.3, 0.4),
        "target_orientation": (1, 0, 0, 0),
        "target_velocity": (0, 0, 0),
    }
    slower = 0.9 - limits.acceleration * limits.period
    braking = np.array([start + (0.9 + slower) / 2 * limits.period, np.full(6, slower)])

    def outputs(*changes):
        feed = {name: np.float32([row, row]) for name, row in rows.items()}
        sound = np.array(session.run(None, feed))
        for name, column, value in changes:
            feed[name][1, column] = value
        found = np.array(session.run(None, feed))
        np.testing.assert_array_equal(found[:, 0], sound[:, 0])
        return found[:, 1], braking

    return outputs


@given(
    name=st.sampled_from([name for name in MEANINGS if name not in (*OUTPUTS, "history")]),
    column=st.integers(0, 2),
    value=st.sampled_from([np.nan, np.inf, -np.inf, 600, -3e38]),
)
def test_an_input_that_makes_no_sense_brakes_that_arm(second_arm, name, column, value):
    np.testing.assert_allclose(*second_arm((name, column, value)), atol=1e-6)


@pytest.mark.parametrize(("length", "brakes"), [(0, True), (0.9, True), (2, True), (0.995, False), (-1, False)])
def test_a_quaternion_must_be_of_unit_length(second_arm, length, brakes):
    assert np.allclose(*second_arm(("target_orientation", 0, length)), atol=1e-6) == brakes


def test_a_joint_whose_place_is_unknown_gets_no_speed_and_no_invented_place(second_arm):
    found, braking = second_arm(("joint_positions", 1, np.nan), ("reference_positions", 1, np.inf))
    braking = braking.copy()
    braking[:, 1] = np.nan, 0
    np.testing.assert_allclose(found, braking, atol=1e-6)


def with_term(observe):
    return type("Own", (Task,), {"observation": (observations.position_error, term("m")(observe))})


def test_a_users_own_term_is_exported(tmp_path):
    def level(now):
        return np.column_stack([np.linalg.norm(now.error, axis=1), now.tool_pose[..., 2, 2], np.ones(len(now.target))])

    assert len(exported(random_policy(task=with_term(level)), tmp_path).session.get_inputs()) == 5


class WithExtra(Task):
    def goal(self, time):
        return super().goal(time)._replace(extra={"wind": time})


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (WithExtra, "also has wind"),
        ("avoid", "also has spheres"),
        (with_term(lambda now: np.sort(now.error)), "np.sort cannot be traced"),
        (with_term(lambda now: now.error if now.error[:, 0].max(axis=0) > 0 else -now.error), "a branch on a value"),
        (with_term(lambda now: now.error + np.random.default_rng().normal(size=3)), "does not act as the policy"),
    ],
)
def test_what_a_file_cannot_do_is_refused(task, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        export_policy(random_policy(task=task), tmp_path / "policy.onnx")
    assert list(tmp_path.iterdir()) == []


def test_the_example_loop_reaches_its_target(tmp_path):
    policy = load_policy("reach")
    export_policy(policy, tmp_path / "reach.onnx")
    command = [sys.executable, ROOT / "examples/onnx_loop.py", tmp_path / "reach.onnx", "0.6", "0.3", "0.5"]
    joints = np.array([subprocess.check_output(command, text=True).split()[1::2]], dtype=float)
    assert np.linalg.norm(policy.task.plant.tip_position(joints) - (0.6, 0.3, 0.5)) < 0.005
