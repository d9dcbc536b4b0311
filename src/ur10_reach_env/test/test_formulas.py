"""The unrolled formulas give what the NumPy code gives."""

import logging

import gymnasium
import numpy as np
import pytest

from rl_base.unrolling import FEW_ROWS
from ur10_reach_env import Task, load_policy, term
from ur10_reach_env.arms.mujoco import ARMS_IN_CACHE
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT, TASKS
from ur10_reach_env.tasks.rewards import named_reward
from ur10_reach_env.tasks.situation import Situation, Step

CELL = {"robot": "ur10e", "tool_offset": (0, 0, 0.15), "tool_radius": 0.04, "boxes": [(-0.6, -2, -5, -0.5, 2, 2)]}
WIDE = {"start_anywhere": 0.8, "max_steps": 12}
CASES = {name: {"task": name} for name in TASKS} | {
    "thrown": {"task": "catch", "mode": "evaluation"},
    "moving": {"task": "reach", "target_speed": (0.1, 0.3), "moving_share": 0.5, **WIDE},
    "cell": {"task": "pose", "target_speed": 0.2, **CELL, **WIDE},
    "noisy": {"task": "avoid", "joint_noise": 0.01, "target_noise": 0.01, "sphere_noise": 0.01, "delay": 0.05},
    "narrow": {"task": "pose", "joint_limits": [(-0.1, 0.1), *[(-3, 3)] * 5], "action": "velocities"},
    "published": {"task": "reach", "preset": "published", "reward": "joint-log", **WIDE},
    "released": {"task": "reach", "observation": ["version_1"], "action": "speeds-1", "reward": "progress", **WIDE},
}


def anew(now):
    return Situation(now.rig, now.arm, now.goal)


@pytest.mark.parametrize("name", CASES)
def test_every_step_is_that_of_numpy(name, caplog):
    caplog.set_level(logging.DEBUG, "rl_base.unrolling")
    env = gymnasium.make(ENVIRONMENTS[CASES[name]["task"]], **CASES[name]).unwrapped
    episodes, interface, commands = env.episodes, env.episodes.interface, []
    reward_of, follow = named_reward(env.settings.task) or episodes.task.reward, episodes.arm.step
    episodes.arm.step = lambda reference: commands.append(reference) or follow(reference)
    env.reset(seed=5)
    for action in np.random.default_rng(5).uniform(-1, 1, (15, *env.action_space.shape)).repeat(6, axis=0):
        before, measured = anew(episodes.now), anew(episodes.measured)
        observation, reward, terminated, truncated, info = env.step(action)
        after = anew(episodes.now)
        np.testing.assert_allclose(commands[-1], interface.command(measured, action[None]), atol=1e-5)
        np.testing.assert_allclose(observation, interface.observe(anew(episodes.measured))[0], atol=1e-4, strict=True)
        step = Step(before, action[None], after, np.array([info["is_success"]]))
        assert reward == pytest.approx(reward_of(step)[0], abs=1e-5)
        for quantity, values in vars(episodes.now).items():
            if isinstance(values, np.ndarray):
                np.testing.assert_allclose(values, getattr(after, quantity), atol=1e-6, strict=True, err_msg=quantity)
        if terminated or truncated:
            env.reset()
    assert "stays with NumPy" not in caplog.text


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_arms_move_as_the_first_of_many_do(count):
    policy = load_policy("reach")
    few, many = policy.make_vec(count, hold=True), policy.make_vec(max(FEW_ROWS, ARMS_IN_CACHE) + 1, hold=True)
    few.reset(seed=3)
    seen, _ = many.reset(seed=3)
    for _ in range(80):
        actions = policy(seen)
        own, reward, *_, info = few.step(actions[:count])
        seen, rewards, *_, infos = many.step(actions)
        np.testing.assert_allclose(info["joint_positions"], infos["joint_positions"][:count], atol=1e-9)
        np.testing.assert_allclose(own, seen[:count], atol=1e-4)
        np.testing.assert_allclose(reward, rewards[:count], atol=1e-6)


KNOB = [0.0]


@term("none")
def knob(now):
    return now.distance[:, None] * 0 + KNOB[0]


class SeesKnob(Task):
    observation = (knob,)


class PaysKnob(Task):
    def reward(self, step):
        return step.after.distance * 0 + KNOB[0]


@pytest.mark.parametrize(
    ("settings", "part"),
    [
        ({"task": SeesKnob}, 0),
        ({"task": PaysKnob}, 1),
        ({"task": "reach", "reward": lambda step: step.after.distance * 0 + KNOB[0]}, 1),
    ],
)
def test_the_users_code_may_read_what_changes(settings, part):
    env = gymnasium.make(OWN_ENVIRONMENT, **settings)
    env.reset(seed=0)
    for KNOB[0] in (1.0, 2.0, 3.0):
        assert env.step(np.zeros(5))[part] == KNOB[0]
