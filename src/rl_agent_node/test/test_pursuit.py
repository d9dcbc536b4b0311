import copy
from pathlib import Path

import numpy as np
import pytest

from rl_agent_node.agent import ARM, Agent
from rl_agent_node.lockstep import LockstepNode
from rl_agent_node.pursuit import Pursuit
from rl_agent_node.targets import Gesture, Gestures, TargetStream
from ur10_reach_env import Goal, Task, load_policy, observations
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings

PLACE, VELOCITY = np.array([0.6, -0.3, 0.3]), np.array([0, 0.2, 0])


def agent_of(task):
    """With no network, so only for goals."""
    env = EnvSettings.parse({"task": task})
    return Agent(Policy(None, env), env)


class Sweep(Task):
    episode_s = 4
    observation = (*observations.POSITION, observations.target_motion)

    def goal(self, time):
        return Goal(self.drawn["target"] + VELOCITY * time[:, None], None, np.tile(VELOCITY, (self.count, 1)))


def test_an_own_task_s_goal_goes_on_from_the_received_target_until_its_episode_ends():
    moving, over = (agent_of(Sweep).goal(PLACE, None, time) for time in (2, 60))
    np.testing.assert_allclose([moving.position[0], moving.velocity[0]], [PLACE + 2 * VELOCITY, VELOCITY])
    np.testing.assert_allclose(over.position[0], PLACE + 4 * VELOCITY)
    assert over.velocity is None


@pytest.mark.parametrize("time", [0, 2, 60])
def test_a_belt_of_a_random_speed_does_not_carry_a_still_target_off(time):
    goal = agent_of(str(Path(__file__).parents[3] / "examples/own_task.py")).goal(PLACE, None, time)
    np.testing.assert_allclose(goal.position[0], PLACE)
    assert goal.velocity is None


class Dwell(Task):
    """Stay at the target for 2 s, and then go 20 cm up. It fails beyond y = 0.5 m."""

    defaults = {"threshold": 0.01}
    initial_memory = {"stayed": 0.0}

    def goal(self, time):
        return Goal(self.drawn["target"] + np.outer(self.memory["stayed"] >= 2, (0, 0, 0.2)))

    def remember(self, before, now):
        return {"stayed": now.memory["stayed"] + (now.distance < 0.01) * now.plant.limits.period}

    def success(self, now):
        return (now.memory["stayed"] >= 2.2) & super().success(now)

    def failure(self, now):
        return now.tool_position[:, 1] > 0.5


def test_the_cycles_go_on_while_a_memory_waits_and_only_another_episode_starts_it_anew():
    node = LockstepNode(load_policy("reach", Dwell), simulator="robot_server")
    for episode, seconds in ((0, 2), (0, 0), (1, 2)):
        before = len(node.states)
        node.play(PLACE, episode)
        tips = node.plant.tip_position(node.path[before:])
        assert (np.linalg.norm(tips - PLACE, axis=1) < 0.01).sum() * node.guard.period == pytest.approx(
            seconds, abs=0.3
        )
        np.testing.assert_allclose(tips[-1], PLACE + np.array([0, 0, 0.2]), atol=0.005)
        assert node.pursuit.has_arrived


class Round(Task):
    """Its goals would go round for ever."""

    defaults = {"threshold": 0.02}
    initial_memory = {"passed": 0}

    def goal(self, time):
        return Goal(self.drawn["target"] + np.outer(self.memory["passed"] % 2, (0, 0, 0.2)))

    def remember(self, before, now):
        return {"passed": now.memory["passed"] + super().success(now)}

    def success(self, now):
        return now.memory["passed"] == 2


def test_the_arm_rests_at_the_goal_with_which_it_succeeded_also_after_an_interruption():
    node = LockstepNode(load_policy("reach", Round), simulator="robot_server")
    for _ in range(2):
        before = len(node.states)
        node.play(PLACE)
        node.pursuit.stop()
        np.testing.assert_allclose(node.plant.tip_position(node.path)[-1], PLACE + np.array([0, 0, 0.2]), atol=0.005)
    assert np.ptp(node.path[before:], axis=0).max() < 0.02


def test_a_memory_does_not_keep_the_arm_going_beyond_the_episode():
    node = LockstepNode(load_policy("reach", Round), simulator="robot_server", hold=True)
    node.play(PLACE)
    assert node.time == pytest.approx(10, abs=0.5) and node.pursuit.outcome == "run out of time"


def test_after_a_failure_the_arm_stands():
    node = LockstepNode(load_policy("reach", Dwell), simulator="robot_server")
    for _ in range(2):
        node.play(np.array([0.3, 0.9, 0.4]))
        assert 0.5 < node.plant.tip_position(node.path)[-1, 1] < 0.58
        assert node.pursuit.outcome == "failed" and not node.pursuit.has_arrived


def test_the_node_shows_a_policy_the_history_that_its_environment_does():
    policy = load_policy(Path(__file__).with_name("waypoints.npz"), Path(__file__).parents[3] / "examples/waypoints.py")
    env, agent = policy.make_vec(1), Agent(policy, policy.trained)
    observation = env.reset(seed=0)[0]
    for _ in range(5):
        command = agent.command(env.episodes.now)
        copy.copy(agent).command(env.episodes.now)
        observation = env.step(policy(observation))[0]
        np.testing.assert_allclose(command, env.episodes.now.arm.reference)


def test_targets_belong_to_one_gesture_if_they_are_near_or_follow_soon():
    gestures = Gestures()
    gestures.begin(0, PLACE)
    steps = [(0.1, 0.2), (0.2, np.nan), (0.3, 1), (0.4, 0.4), (9, 0.5), (9, 0.44)]
    found = [gestures.goes_on(time, PLACE + np.array([0, y, 0])) for time, y in steps]
    assert found == [True, False, False, True, False, True]


def test_a_point_keeps_the_last_orientation_which_at_first_is_straight_down():
    agent, leaning = agent_of("pose"), np.array([[0.0, 0, 1], [0, -1, 0], [1, 0, 0]])
    assert agent.goal(PLACE, None, 0).rotation[0, 2, 2] == pytest.approx(-1, abs=1e-3)
    agent.goal(PLACE, leaning, 0)
    np.testing.assert_array_equal(agent.goal(PLACE, None, 0).rotation[0], leaning)


@pytest.mark.parametrize("stamp", [lambda now: now - 0.02, lambda now: 0, lambda now: 10], ids=["new", "none", "once"])
def test_a_stream_gives_a_velocity_until_it_stops(stamp):
    agent, stream = agent_of("reach"), TargetStream()
    for now in 10 + np.arange(51) / 50:
        target = stream.add(now, stamp(now), PLACE + VELOCITY * (now - 11))
    moving, stopped = (target.goal(agent, now, 0.03, 0) for now in (11.01, 11.15))
    np.testing.assert_allclose(moving.velocity[0], VELOCITY, atol=1e-6)
    assert 0.0079 < moving.position[0, 1] - PLACE[1] < 0.0121
    assert stopped.velocity is None
    np.testing.assert_allclose(stopped.position[0], PLACE)


@pytest.mark.parametrize("name", ["reach", "pose", "avoid"])
def test_a_shipped_policy_brings_the_tip_of_the_cell_s_tool_to_the_target(name):
    node = LockstepNode(load_policy(name), tool_offset=(0, 0.02, 0.15), tool_radius=0.03, simulator="robot_server")
    node.go(node.agent.goal(PLACE, None, 0))
    tip = node.guard.kinematics.tool_pose(node.path[-1:])[0, :3] @ (0, 0.02, 0.15, 1)
    np.testing.assert_allclose(tip, PLACE, atol=0.002)


def test_commands_end_on_arrival_and_begin_again_when_the_goal_moves():
    policy = load_policy("reach")
    agent = Agent(policy, policy.trained)
    arm = MujocoArm(agent.task.scene, 1, agent.task.plant.limits.period)
    states = [arm.reset(ARM, agent.task.start_pose[None])]
    pursuit = Pursuit(agent, lambda: states[-1], 14)
    for place in (PLACE, PLACE + 0.002):
        before = len(states)
        while command := pursuit.cycle(len(states) * arm.period, agent.goal(place, None, 0), Gesture()):
            states.append(arm.step(command))
        assert len(states) > before
        assert (pursuit.approach.outcome, pursuit.now.distance[0] < 0.001) == ("reached", True)
        assert pursuit.cycle(len(states) * arm.period, agent.goal(place, None, 0), Gesture()) is None
