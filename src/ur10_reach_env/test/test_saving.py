import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3 import PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize

from rl_training.sb3 import SB3VecEnv
from ur10_reach_env import load_policy, save_policy
from ur10_reach_env.judging.evaluation import evaluate_policy

SETTINGS = {"robot": "ur5e", "speed_scale": 0.4, "max_steps": 20}


def single(**settings):
    return gymnasium.make("UR10Reach-v0", **SETTINGS | settings)


def native():
    return gymnasium.make_vec("UR10Reach-v0", 4, autoreset_mode="Disabled", **SETTINGS)


def trained(algorithm, env):
    short = {"n_steps": 16, "batch_size": 16, "n_epochs": 1} if algorithm is PPO else {"buffer_size": 100}
    return algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [16]}, seed=0, device="cpu", **short).learn(32)


@pytest.mark.parametrize(
    ("algorithm", "make"),
    [
        (TD3, lambda: wrappers.RecordEpisodeStatistics(single())),
        (SAC, lambda: make_vec_env(single, 2)),
        (PPO, lambda: VecMonitor(SB3VecEnv(native()))),
        (PPO, lambda: VecNormalize(SB3VecEnv(native()), clip_obs=1)),
        (SAC, lambda: VecNormalize(make_vec_env(single), norm_obs=False)),
        (PPO, lambda: wrappers.NormalizeObservation(single())),
    ],
)
def test_the_file_acts_as_the_model_does_in_its_environment(algorithm, make, tmp_path):
    model = trained(algorithm, env := make())
    save_policy(model, env, tmp_path / "mine.npz")
    policy, seen = load_policy(tmp_path / "mine.npz"), native().reset(seed=1)[0]
    given = env.normalize_obs(seen) if isinstance(env, VecNormalize) else seen
    if isinstance(env, wrappers.NormalizeObservation):
        env.update_running_mean = False
        given = env.observation(seen)
    np.testing.assert_allclose(policy(seen), model.predict(given, deterministic=True)[0], atol=1e-4)
    assert (policy.trained.cell.robot, policy.settings.speed_scale) == ("ur5e", 0.4)


def test_a_loaded_model_is_saved_with_any_copy_of_its_environment_and_evaluated(tmp_path):
    trained(PPO, single()).save(tmp_path / "model")
    model = PPO.load(tmp_path / "model", device="cpu")
    processes = make_vec_env(single, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})
    for env in (native(), processes):
        save_policy(model, env, str(tmp_path / "mine.npz"))
        env.close()
        assert evaluate_policy(tmp_path / "mine.npz", 2)["trained"] == "your own PPO model, after 32 steps"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: wrappers.TransformObservation(single(), np.negative, None), "what TransformObservation does"),
        (lambda: wrappers.TransformAction(single(), np.negative, None), "what TransformAction does"),
        (lambda: VecFrameStack(make_vec_env(single), 2), "the task reach needs"),
        (lambda: VecNormalize(make_vec_env(lambda: wrappers.NormalizeObservation(single()))), "env has several"),
        (lambda: gymnasium.make("MountainCarContinuous-v0"), "one of ur10_reach_env's environments"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(make, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        save_policy(trained(PPO, env := make()), env, tmp_path / "mine.npz")
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_argument_or_a_diverged_model_gets_one_line(tmp_path):
    model = trained(PPO, env := single())
    for arguments, cause in (
        ((env, model), "model must be"),
        (("model.zip", env), "model must be"),
        ((model, None), "env must be"),
        ((model, "UR10Reach-v0"), "env must be"),
    ):
        with pytest.raises(ValueError, match=cause):
            save_policy(*arguments, tmp_path / "mine.npz")
    model.policy.action_net.weight.data[0, 0] = np.nan
    with pytest.raises(ValueError, match="its training has diverged"):
        save_policy(model, env, tmp_path / "mine.npz")
