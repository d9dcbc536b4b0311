"""The goal-conditioned form."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import SAC, HerReplayBuffer
from stable_baselines3.common import env_checker

from rl_training.sb3 import SB3VecEnv
from ur10_reach_env.envs.goals import GOAL_TASKS

GOAL = "ur10_reach_env:UR10Goal-v0"


@pytest.mark.parametrize("task", GOAL_TASKS)
def test_it_passes_the_checkers(task):
    env = gymnasium.make(GOAL, task=task).unwrapped
    check_env(env, skip_render_check=True)
    env_checker.check_env(env)


@pytest.mark.parametrize("task", ["reach", "pose"])
def test_a_relabelled_episode_is_the_one_that_its_new_goal_would_have_given(task):
    env = gymnasium.make(GOAL, task=task, threshold=0.02, max_steps=12, chain=0)

    def episode(**options):
        env.reset(seed=0, options=options)
        seen, rewards, _, ends, infos = zip(
            *(env.step(np.full(env.action_space.shape, 0.5)) for _ in range(12)), strict=True
        )
        assert ends == (False,) * 11 + (True,)
        return {key: np.array([each[key] for each in seen]) for key in seen[0]}, rewards, infos

    first, rewards, infos = episode()
    turned = {"orientation": infos[6]["ee_orientation"]} if task == "pose" else {}
    again, paid, _ = episode(target=infos[6]["ee_position"], **turned)
    np.testing.assert_array_equal(first["observation"], again["observation"])
    np.testing.assert_allclose(again["desired_goal"][0], first["achieved_goal"][6], atol=1e-6)
    relabelled = env.unwrapped.compute_reward(first["achieved_goal"], first["achieved_goal"][[6] * 12], [{}] * 12)
    assert tuple(relabelled) == paid and paid[6] == 1 and paid[0] == paid[-1] == sum(rewards) == 0


def test_a_pose_is_not_paid_for_its_position_alone():
    env = gymnasium.make(GOAL, task="pose").unwrapped
    seen, _ = env.reset(seed=0)
    there = np.concatenate([seen["desired_goal"][:3], seen["achieved_goal"][3:]])
    assert env.compute_reward(there, seen["desired_goal"]) == 0


@pytest.mark.parametrize("task", ["reach", "push", "pick"])
def test_hindsight_gives_a_stock_learner_rewards_that_its_episodes_never_got(task):
    env = gymnasium.make(GOAL, task=task, threshold=0.01, max_steps=10)
    model = SAC("MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, buffer_size=200, seed=0).learn(103)
    assert not model.replay_buffer.rewards.any() and model.replay_buffer.sample(256).rewards.mean() > 0.1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"task": "avoid"}, "is for the tasks reach"),
        ({"action": "speeds"}, "its own action"),
        ({"task": "pick", "parameters": {"upright-twist": {"creep": 0.02}}}, "its own creep"),
    ],
)
def test_what_would_make_relabelling_wrong_is_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make(GOAL, **settings)


def test_a_vector_environment_is_made_as_the_error_says():
    with pytest.raises(ValueError, match=r"vector_kwargs=\{'autoreset_mode'"):
        gymnasium.make_vec(GOAL, 2, autoreset_mode="Disabled")
    env = gymnasium.make_vec(GOAL, 2, vector_kwargs={"autoreset_mode": "Disabled"})
    assert env.reset(seed=0)[0]["desired_goal"].shape == (2, 3)
    with pytest.raises(ValueError, match="make_vec_env"):
        SB3VecEnv(env)


@pytest.mark.parametrize("task", ["push", "pick"])
def test_an_episode_that_moves_a_cube_is_the_same_under_a_goal_from_hindsight(task):
    env = gymnasium.make(GOAL, task=task, partway=1, max_steps=30, object_size=0.04).unwrapped
    action = {"push": [1, 0.1], "pick": [0.3, 0, 0.3, 0, -1]}[task]

    def gap(seed):
        env.reset(seed=seed)
        now = env.episodes.now
        return np.linalg.norm(now.body.position - now.tool_position) + now.gripper_width[0]

    at_the_cube = min(range(8), key=gap)

    def episode(goal=None):
        env.reset(seed=at_the_cube)
        if goal is not None:
            env.episodes.task.drawn["target"][0] = goal[:3]
            if task == "push":
                env.episodes.task.drawn["yaw"][0] = np.arctan2(goal[4], goal[3]) / 4 + np.pi / 2
        seen, rewards, failed, ends, _ = zip(*(env.step(action) for _ in range(30)), strict=True)
        assert ends == (False,) * 29 + (True,) and not any(failed)
        return {key: np.array([each[key] for each in seen]) for key in seen[0]}, rewards

    first, rewards = episode()
    goal = first["achieved_goal"][22].copy()
    if task == "push":  # Its goals lie on the table, whatever the noise says.
        goal[2] = first["desired_goal"][0, 2]
    again, paid = episode(goal)
    for key in ("observation", "achieved_goal"):
        np.testing.assert_array_equal(first[key], again[key])
    np.testing.assert_allclose(again["desired_goal"][0], goal, atol=1e-6)
    assert tuple(env.compute_reward(first["achieved_goal"], np.tile(goal, (30, 1)), [{}] * 30)) == paid
    assert paid[22] == 1 and paid[0] == 0 and paid != rewards


@pytest.mark.parametrize(
    ("body", "degrees", "reward"), [("cube", 94, 1), ("cube", 96, 0), ("tee", 90, 0), ("tee", -4, 1)]
)
def test_a_pushed_body_is_paid_for_its_yaw_up_to_its_symmetry(body, degrees, reward):
    env = gymnasium.make(GOAL, task="push", object=body, object_noise=0, object_angle_noise=0).unwrapped
    env.reset(seed=0)
    drawn = env.episodes.task.drawn
    drawn["target"], drawn["yaw"] = drawn[f"{body}_position"], drawn[f"{body}_yaw"] + np.radians(degrees)
    assert env.step([0, 0])[1] == reward
