import signal
import time
from contextlib import closing

import gymnasium
import numpy as np
import psutil
import pytest

from gazebo_lockstep import GazeboLostError
from ur10_reach_env import load_policy
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import play
from ur10_reach_env.robots.joints import JOINT_RANGE
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene

START = np.array([[0, -2.5, 1.5, 0, -1.4, 0]])
INTO_THE_GROUND = np.array([[0, 0.6, 0, 0, 0, 0]])
FIRST, BOTH = np.arange(1), np.arange(2)
LIMITS = EnvSettings.parse({"speed_scale": 1}).make_task().plant.limits


@pytest.fixture(scope="module")
def arm():
    with closing(GazeboArm(Scene.of(Cell(mounting_height=0.1)), 1, LIMITS.period)) as arm:
        yield arm


def move(arm, state, goal, steps, pause=0.0):
    for _ in range(steps):
        time.sleep(pause)
        state = arm.step(LIMITS.toward(state.reference, goal))
        if state.collision.any():
            break
    return state


def gzserver_of(arm, index):
    (process,) = psutil.Process(arm.servers[index].pid).children()
    return process


def test_a_thousand_resets_land_on_the_pose_also_after_crashes(arm):
    rng = np.random.default_rng(0)
    for count in range(1000):
        if count % 5 == 0:
            assert move(arm, arm.reset(FIRST, np.array([[0, -0.15, 0, 0, 0, 0]])), INTO_THE_GROUND, 20).collision
        pose = rng.uniform(-JOINT_RANGE, JOINT_RANGE, (1, 6))
        state = arm.reset(FIRST, pose)
        np.testing.assert_allclose(state.position, pose, atol=1e-6)
        assert not state.velocity.any()


def test_a_step_is_as_long_however_long_the_caller_waits(arm):
    hurried, slow = (move(arm, arm.reset(FIRST, START), START + 0.5, 4, pause) for pause in (0, 0.1))
    assert (hurried.position == slow.position).all()
    np.testing.assert_allclose(slow.position, slow.reference.position, atol=0.002)


def test_it_collides_where_mujoco_does(arm):
    poses = np.random.default_rng(1).uniform(-np.pi, np.pi, (300, 6))
    expected = MujocoArm(Scene.of(Cell(mounting_height=0.1)), 300, arm.period).reset(np.arange(300), poses).collision
    found = np.array([arm.reset(FIRST, pose[None]).collision.item() for pose in poses])
    assert 0.2 < expected.mean() < 0.8
    assert (found == expected).mean() > 0.95  # MuJoCo takes each mesh's convex hull.


def test_the_base_height_takes_effect(arm):
    with closing(GazeboArm(Scene.of(Cell(mounting_height=1)), 1, arm.period)) as raised:
        assert not raised.reset(FIRST, INTO_THE_GROUND).collision
    assert arm.reset(FIRST, INTO_THE_GROUND).collision


def test_a_seed_gives_the_same_episode_bit_for_bit():
    actions = np.random.default_rng(2).uniform(-1, 1, (40, 5))
    with gymnasium.make("ur10_reach_env:UR10Reach-v0", sim="gazebo") as env:
        first, other, again = (
            np.array([env.reset(seed=seed)[0], *(env.step(action)[0] for action in actions)]) for seed in (5, 6, 5)
        )
    assert (first == again).all()
    assert (first != other).any()


def test_the_shipped_policy_does_as_on_mujoco():
    policy = load_policy("reach")
    mujoco, gazebo = (play(policy, EnvSettings.parse(policy.env_settings(sim=sim)), 30) for sim in ("mujoco", "gazebo"))
    assert (mujoco["target"] == gazebo["target"]).all()
    assert gazebo["is_success"].sum() >= mujoco["is_success"].sum() - 1
    assert np.median(abs(mujoco["steps"] - gazebo["steps"])) <= 1


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_server_is_replaced_and_the_other_arm_goes_on(arm, blow, caplog):
    alone = move(arm, arm.reset(FIRST, START), START + 0.5, 2)
    with closing(GazeboArm(Scene.of(Cell(mounting_height=0.1)), 2, arm.period, timeout=3)) as pair:
        goal = np.concatenate([START - 0.5, START + 0.5])
        state = move(pair, pair.reset(BOTH, START.repeat(2, axis=0)), goal, 1)
        gzserver = gzserver_of(pair, 0)
        gzserver.send_signal(blow)
        # The plugin's thread can still answer until the main one has taken the signal.
        while blow == signal.SIGSTOP and gzserver.status() != psutil.STATUS_STOPPED:
            time.sleep(0.01)
        state = move(pair, state, goal, 1)
        assert state.lost.tolist() == [True, False]
        assert (state.position[1] == alone.position[0]).all()
        assert "Restarting the Gazebo of arm 0" in caplog.text
        state = move(pair, pair.reset(FIRST, START), START + 0.5, 2)
        assert not state.lost.any()
        assert (state.position[0] == alone.position[0]).all()


def test_the_environment_drops_the_episode_of_a_dead_server_and_survives_one_between_episodes():
    with gymnasium.make("ur10_reach_env:UR10Reach-v0", sim="gazebo") as env:
        first, _ = env.reset(seed=0)
        gzserver_of(env.unwrapped.episodes.arm, 0).kill()
        *_, terminated, truncated, info = env.step(np.zeros(5))
        assert (terminated, truncated, info["dropped"]) == (False, True, True)
        gzserver_of(env.unwrapped.episodes.arm, 0).kill()
        assert (env.reset(seed=0)[0] == first).all()


def test_close_leaves_nothing_and_starts_nothing():
    arm = GazeboArm(Scene.of(Cell(mounting_height=0.1)), 2, LIMITS.period)
    servers = [gzserver_of(arm, index) for index in BOTH]
    arm.close()
    with pytest.raises(GazeboLostError, match="closed"):
        arm.step(Reference.at_rest(START.repeat(2, axis=0)))
    assert not any(server.is_running() for server in servers)


def test_a_failed_start_says_why_and_leaves_nothing(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    before = set(psutil.Process().children())
    with pytest.raises(OSError, match="DISPLAY is not set"):
        GazeboArm(Scene.of(Cell(mounting_height=0.1)), 2, LIMITS.period, gui=True)
    assert set(psutil.Process().children()) <= before


def test_too_many_servers_are_refused():
    with pytest.raises(ValueError, match="at most 64"):
        gymnasium.make_vec("ur10_reach_env:UR10Reach-v0", 256, sim="gazebo")
