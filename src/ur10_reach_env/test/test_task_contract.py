"""What every task does, ours and the example of a user's, on every robot and arm."""

import copy
import pickle
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.spatial.transform import Rotation
from stable_baselines3.common import env_checker

from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.model import ROBOTS, load_robot
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.server.worker import Worker
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT, TASKS, TRIALS

EXAMPLE = str(Path(__file__).parents[3] / "examples/own_task.py")
OURS = {name: {"task": name} for name in TASKS}
OURS |= {f"{name}-trial": {"task": name, "mode": "evaluation"} for name, task in TASKS.items() if task in TRIALS}
CASES = OURS | {"example": {"task": EXAMPLE}, "history": {"task": "pose", "history": 3}}
CASES |= {"memory": {"task": EXAMPLE.replace("own_task", "waypoints")}}
CASES |= {f"{name}-published": {"task": name, "preset": "published"} for name in ("reach", "reach-eval", "catch")}
PERTURBED = {"delay": (0, 0.1), "target_noise": 0.01, "joint_noise": 0.01, "speed_limit": (0.5, 1)}
PERTURBED |= {"payload": (0, 3), "mass_scale": (0.8, 1.2), "gain_scale": (0.8, 1.2), "random_torque": 0.1}
CELL = {"robot": "ur10e", "tool_offset": (0, 0, 0.15), "tool_radius": 0.04, "boxes": [(-0.6, -2, -5, -0.5, 2, 2)]}
TOUCHING = ("push", "pick", "stack")
UPRIGHT = (0.3, -1.6, 0.9, -0.9, -1.5, 0.2)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(params=[name for name in CASES if name not in TOUCHING])
def reaching(request):
    """test_touch_tasks.py asks the like of the others."""
    return CASES[request.param]


def make(case, count=None, **settings):
    env_id = ENVIRONMENTS.get(case["task"], OWN_ENVIRONMENT)
    return gymnasium.make_vec(env_id, count, **case | settings) if count else gymnasium.make(env_id, **case | settings)


def roll(env, steps, seed=None):
    """All that the steps give, under bang-bang actions that last a while."""
    if seed is not None:
        env.reset(seed=seed)
    actions = np.random.default_rng(0).choice([-1.0, 1], (steps, *env.action_space.shape)).repeat(4, axis=0)
    return [env.step(action) for action in actions[:steps]]


def column(results, name):
    return np.array([info[name] for *_, info in results])


def targets(env):
    """Of the arms that have one a moment after the start: a ball has to be seen first."""
    assert all(observation in env.observation_space for observation, *_ in roll(env, 6))
    goal = env.episodes.now.goal
    return goal.position if goal.waiting is None else goal.position[~goal.waiting]


def takes(case, name):
    kind = EnvSettings.parse(case).kind
    return name in (*kind.reset_options, *kind.Settings.model_fields) and name not in kind.without_effect


def test_it_passes_the_checkers_of_gymnasium_and_stable_baselines3(case):
    env = make(case).unwrapped
    check_env(env, skip_render_check=True)
    env_checker.check_env(env)


def test_a_seed_gives_the_same_episodes_bit_for_bit(case):
    env = make(case, 4, max_steps=5, start_turn=1, **PERTURBED)
    first, other, again = (roll(env, 12, seed) for seed in (1, 2, 1))
    np.testing.assert_equal(first, again)
    np.testing.assert_equal(first, roll(make(case, 4, max_steps=5, start_turn=1, **PERTURBED), 12, 1))
    assert not np.array_equal(first[-1][0], other[-1][0])


def test_an_episode_does_not_depend_on_the_number_of_arms(case):
    exact = case | {"object_noise": 0, "object_angle_noise": 0}
    one, many = make(exact), make(exact, 11)
    observations, info = many.reset(seed=3)
    for arm in range(11):
        np.testing.assert_allclose(one.reset(seed=None if arm else 3)[0], observations[arm], atol=1e-5)
    for action in np.random.default_rng(0).uniform(-1, 1, (8, *many.action_space.shape)):
        (observation, reward, *_, info), (observations, rewards, *_, infos) = one.step(action[-1]), many.step(action)
        np.testing.assert_allclose([*observation, reward], [*observations[-1], rewards[-1]], atol=1e-4)
        np.testing.assert_allclose(info["target"], infos["target"][-1])


def test_it_observes_inside_its_space_and_no_term_is_constant(case):
    moving = {"target_speed": 0.1} if takes(case, "target_speed") else {}
    env = make(case, 32, max_steps=30, start_anywhere=0.5, **moving)
    results = roll(env, 40, seed=0)
    assert all(observation in env.observation_space and np.isfinite(paid).all() for observation, paid, *_ in results)
    interface, spread = env.episodes.interface, np.ptp(np.concatenate([each[0] for each in results]), axis=0)
    parts = np.split(spread[-sum(interface.widths) :], np.cumsum(interface.widths)[:-1])
    assert [term.name for term, part in zip(interface.terms, parts, strict=True) if not part.any()] == []


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
@pytest.mark.parametrize(("count", "settings"), [(None, {}), (3, PERTURBED | {"chain": 0.5, "start_anywhere": 0.5})])
def test_a_copy_goes_on_identically_and_apart(case, clone, count, settings):
    def go_on(env):
        return roll(env, 14), env.reset(), roll(env, 2)

    env = make(case, count, max_steps=9, **settings)
    roll(env, 6, seed=0)
    twin = clone(env)
    np.testing.assert_equal(go_on(env), go_on(twin))


def test_reset_takes_the_joints_and_refuses_those_that_collide(case):
    env = make(case, 2, mounting_height=0)
    _, info = env.reset(seed=0, options={"joints": UPRIGHT})
    np.testing.assert_allclose(info["joint_positions"], [UPRIGHT] * 2)
    with pytest.raises(ValueError, match="cannot start at"):
        env.reset(options={"joints": (0, 1, 0, 0, 0, 0)})


def test_reset_takes_the_target_and_its_orientation_or_says_that_it_cannot(reaching):
    case = reaching
    env, target, orientation = make(case), (0.6, -0.3, 0.4), Rotation.from_euler("xz", (3, 1)).as_quat()
    if not takes(case, "target"):
        with pytest.raises(ValueError, match="reset option 'target'"):
            env.reset(options={"target": target})
        return
    _, info = env.reset(seed=0, options={"target": target})
    np.testing.assert_allclose(
        env.unwrapped.episodes.task.drawn["target"][0] if case is CASES["memory"] else info["target"], target
    )
    assert info["distance"] == pytest.approx(np.linalg.norm(info["ee_position"] - info["target"]))
    if takes(case, "angle_threshold"):
        _, info = env.reset(options={"orientation": orientation})
        assert abs(info["target_orientation"] @ orientation) == pytest.approx(1)
        apart = Rotation.from_quat(info["ee_orientation"]).inv() * Rotation.from_quat(orientation)
        assert info["angle"] == pytest.approx(apart.magnitude())
    else:
        with pytest.raises(ValueError, match="orientation"):
            env.reset(options={"orientation": orientation})
    assert not np.allclose(env.reset()[1]["target"], target)


@pytest.mark.parametrize("count", [None, 2])
def test_the_limit_that_the_spec_shows_is_in_force(case, count):
    if not takes(case, "max_steps"):
        pytest.skip("an episode is one throw")
    env = make(case, count, max_steps=3 if count else 7, max_episode_steps=5, hold=True)
    assert env.spec.max_episode_steps == 5
    assert [np.all(truncated) for *_, truncated, _ in roll(env, 5, seed=0)] == [False] * 4 + [True]
    assert make(case, count, max_steps=3).spec.max_episode_steps == 3


def test_bang_bang_actions_keep_the_joint_limits_and_those_of_speed_and_acceleration(reaching):
    limits = np.array([(-1, 1.5), (-2.6, -0.9), (0.8, 2.4), (-2.6, 0.2), (-1.8, -1.2), (-3.2, 3.2)])
    env = make(reaching, 8, joint_limits=limits.tolist(), autoreset_mode="Disabled")
    env.reset(seed=0)
    action, plant, commands = (
        np.random.default_rng(0).choice([-1.0, 1], env.action_space.shape),
        env.episodes.task.plant,
        [],
    )
    for step in range(50):
        env.step(action if step < 35 else -action)
        commands.append(env.episodes.now.arm.reference)
    position, velocity = np.swapaxes(commands, 0, 1)
    room = np.minimum(position - limits[:, 0], limits[:, 1] - position)
    assert -1e-9 <= room.min() < 0.01
    assert (np.abs(velocity) <= plant.scene.robot.speed * env.settings.task.speed_scale + 1e-9).all()
    assert np.abs(np.diff(velocity, axis=0)).max() <= 14 * plant.limits.period + 1e-9


def test_on_a_table_beside_a_wall_it_starts_free_and_aims_the_tools_tip(reaching):
    env = make(reaching, 32, mounting_height=0, start_turn=3, **CELL)
    _, info = env.reset(seed=0)
    assert is_free(env.settings.scene, info["joint_positions"]).all() and not info["collision"].any()
    flange = load_robot("ur10e").kinematics.tool_pose(info["joint_positions"])
    np.testing.assert_allclose(info["ee_position"], flange[:, :3] @ (0, 0, 0.15, 1), atol=1e-9)
    x, _, z = targets(env).T
    assert z.min() > 0 and not ((x > -0.6) & (x < -0.5)).any()


def test_a_policy_that_has_learnt_among_boxes_runs_without_them():
    far, none = (
        make(OURS["pose"], boxes=boxes, observation=["boxes"]).reset(seed=0)[0] for boxes in ([(5, 5, 0, 6, 6, 1)], [])
    )
    np.testing.assert_array_equal(none, far)


def test_a_calibration_moves_the_tip(case):
    numbers = np.array(load_robot("ur10e").kinematics.calibration)
    numbers[5, 1] += 0.003
    nominal, calibrated = (
        make(case, robot="ur10e", **cell).reset(options={"joints": UPRIGHT})[1]["ee_position"]
        for cell in ({}, {"kinematics": numbers.tolist()})
    )
    assert np.linalg.norm(calibrated - nominal) == pytest.approx(0.003)


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("name", OURS)
def test_every_robot_starts_free_with_targets_within_its_reach(name, robot):
    env = make(OURS[name], 8, robot=robot, autoreset_mode="Disabled")
    assert not env.reset(seed=0)[1]["collision"].any()
    assert np.linalg.norm(targets(env), axis=-1).max() < 1.1 * load_robot(robot).reach


def assert_moves_as_on_mujoco(case, robot, **arm):
    with closing(make(case, robot=robot, **arm)) as env:
        theirs, ours = roll(env, 12, seed=0), roll(make(case, robot=robot), 12, seed=0)
    assert np.ptp(column(ours, "joint_positions"), axis=0).max() > 0.02
    np.testing.assert_allclose(column(theirs, "joint_positions"), column(ours, "joint_positions"), atol=0.02)
    resting = 4e-4 if case["task"] == "stack" else 1e-4  # Its target is on a cube, which MuJoCo rests 0.3 mm higher.
    np.testing.assert_allclose(column(theirs, "target"), column(ours, "target"), atol=resting)


@pytest.mark.parametrize("name", [*OURS, "example"])
def test_gazebo_moves_as_mujoco_does(name):
    assert_moves_as_on_mujoco(CASES[name], "ur5e", sim="gazebo")


@pytest.mark.parametrize("name", ["reach", "pose"])
def test_a_robot_server_moves_as_mujoco_does(name):
    env = EnvSettings.parse(CASES[name])
    own = {"mounting_height": env.scene.mounting_height, "action_cycle_rate": env.task.action_cycle_rate}
    settings = ServerSettings.parse({"sim": "mujoco", "server_port": 0, "robot": "ur5e"} | own)
    with closing(Worker(settings)) as worker:
        assert_moves_as_on_mujoco(
            CASES[name], "ur5e", sim="remote", address=f"{settings.host}:{worker.wait_for_port()}"
        )
