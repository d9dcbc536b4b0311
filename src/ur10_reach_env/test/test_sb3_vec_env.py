"""Stable-Baselines3's VecEnv interface over our vector environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics, TransformReward
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from rl_training.sb3 import SB3VecEnv

TARGETS = [(0.6, 0.1, 0.5), (-0.3, 0.7, 0.4)]
STILL = np.zeros((2, 5))


def arms(**settings):
    return gymnasium.make_vec("ur10_reach_env:UR10Reach-v0", 2, autoreset_mode="Disabled", max_steps=2, **settings)


def targets(infos):
    return [tuple(info["target"]) for info in infos]


@pytest.mark.parametrize("mode", [{}, {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": "Disabled"}}])
def test_each_arm_gets_its_own_options_once(mode):
    env = SB3VecEnv(gymnasium.make_vec("ur10_reach_env:UR10Reach-v0", 2, max_steps=1, **mode) if mode else arms())
    env.set_options([{"target": target} for target in TARGETS])
    seen = env.reset()
    assert targets(env.reset_infos) == TARGETS
    np.testing.assert_array_equal(seen, arms().reset(options={"target": TARGETS})[0])
    while not (result := env.step(STILL))[2].all():
        pass
    assert targets(result[3]) == TARGETS
    assert not set(targets(env.reset_infos)) & set(TARGETS)


def test_options_may_be_for_all_arms_or_for_some():
    env = SB3VecEnv(arms())
    env.set_options({"target": TARGETS[0]})
    env.reset()
    assert targets(env.reset_infos) == [TARGETS[0]] * 2
    env.set_options([{}, {"target": TARGETS[1]}])
    env.seed(3)
    env.reset()
    assert targets(env.reset_infos) == [tuple(arms().reset(seed=3)[1]["target"][0]), TARGETS[1]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda env: env.set_options([{}]), "a list of 2"),
        (lambda env: env.set_attr("threshold", 5), "give its settings to make_vec"),
        (lambda env: env.set_attr("settings", None), "no setter"),
        (lambda env: env.set_attr("render_mode", None, indices=0), "acts on all 2"),
        (lambda env: env.env_method("close", indices=[1]), "acts on all 2"),
        (lambda env: env.env_method("reset"), "itself"),
    ],
)
def test_what_would_do_nothing_or_too_much_is_refused(call, cause):
    env = SB3VecEnv(arms())
    with pytest.raises((AttributeError, ValueError), match=cause):
        call(env)
    assert not env.has_attr("threshold")


def test_an_attribute_of_a_wrapper_takes_effect():
    env = SB3VecEnv(TransformReward(RecordEpisodeStatistics(arms()), np.negative))
    env.reset()
    env.set_attr("func", lambda rewards: np.full(2, 7.0))
    assert env.step(STILL)[1].tolist() == [7, 7]
    assert [info["episode"]["r"] for info in env.step(STILL)[3]] == [14, 14]
    assert env.env_is_wrapped(RecordEpisodeStatistics) == [True, True]
    assert env.env_is_wrapped(gymnasium.wrappers.vector.NormalizeReward, 0) == [False]


def test_spaces_and_pictures_are_those_of_one_arm():
    env = SB3VecEnv(arms(render_mode="rgb_array", width=64, height=48))
    env.reset()
    assert [space.shape for space in env.get_attr("action_space")] == [(5,), (5,)]
    assert [picture.shape for picture in env.env_method("render", indices=1)] == [(48, 64, 3)]


def test_an_evaluation_gives_the_true_returns_behind_a_normalisation():
    model = PPO("MlpPolicy", SB3VecEnv(arms()), seed=0, device="cpu")
    returns = []
    for env in (SB3VecEnv(arms()), VecNormalize(SB3VecEnv(arms()), norm_obs=False)):
        env.seed(0)
        returns.append(evaluate_policy(model, env, 4))
    assert returns[0] == returns[1]
