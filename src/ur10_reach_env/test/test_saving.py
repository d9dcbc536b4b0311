import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3 import PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize

from rl_training.sb3 import SB3VecEnv
from ur10_reach_env import load_policy, save_policy
from ur10_reach_env.judging.evaluation import evaluate_policy

SETTINGS = {"robot": "ur5e", "speed_scale": 0.4, "max_steps": 20}


def single(**settings):
    return gymnasium.make("UR10Reach-v0", **SETTINGS | settings)


def native():
    return gymnasium.make_vec("UR10Reach-v0", 4, autoreset_mode="Disabled", **SETTINGS)


def in_processes(make):
    return make_vec_env(make, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})


class Twice(gymnasium.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Halved(gymnasium.RewardWrapper):
    def reward(self, reward):
        return reward / 2


class HalvedTwice(Twice, Halved):
    pass


class Mirrored(VecMonitor):
    def step_async(self, actions):
        super().step_async(-actions)


class Counted(gymnasium.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


def trained(algorithm, env):
    short = {"n_steps": 16, "batch_size": 16, "n_epochs": 1} if algorithm is PPO else {"buffer_size": 100}
    return algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [16]}, seed=0, device="cpu", **short).learn(32)


@pytest.mark.parametrize(
    ("algorithm", "make"),
    [
        (TD3, lambda: wrappers.RecordEpisodeStatistics(single())),
        (SAC, lambda: make_vec_env(single, 2)),
        (PPO, lambda: wrappers.NormalizeReward(Halved(single()))),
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
    for env in (native(), in_processes(single)):
        save_policy(model, env, str(tmp_path / "mine.npz"), normalized=False)
        env.close()
        assert evaluate_policy(tmp_path / "mine.npz", 2)["trained"] == "your own PPO model, after 32 steps"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: wrappers.TransformObservation(single(), np.negative, None), "what TransformObservation does"),
        (lambda: wrappers.TransformAction(single(), np.negative, None), "what TransformAction does"),
        (lambda: VecFrameStack(make_vec_env(single), 2), "what VecFrameStack does"),
        (lambda: Twice(single()), "what Twice does"),
        (lambda: HalvedTwice(single()), "what HalvedTwice does"),
        (lambda: wrappers.MaxAndSkipObservation(single()), "what MaxAndSkipObservation does"),
        (lambda: Mirrored(SB3VecEnv(native())), "what Mirrored does"),
        (lambda: DummyVecEnv([single, lambda: Twice(single())]), "what Twice does"),
        (lambda: in_processes(lambda: Twice(single())), "what Twice does"),
        (lambda: in_processes(lambda: wrappers.NormalizeObservation(single())), "what NormalizeObservation does"),
        (lambda: VecNormalize(make_vec_env(lambda: wrappers.NormalizeObservation(single()))), "env has several"),
        (lambda: gymnasium.make("MountainCarContinuous-v0"), "one of ur10_reach_env's environments"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(make, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        save_policy(trained(PPO, env := make()), env, tmp_path / "mine.npz")
    env.close()
    assert list(tmp_path.iterdir()) == []


def assert_acts_behind(env, model, path):
    seen = native().reset(seed=1)[0]
    expected = model.predict(env.normalize_obs(seen), deterministic=True)[0]
    np.testing.assert_allclose(load_policy(path)(seen), expected, atol=1e-5)


@pytest.mark.parametrize("algorithm", [PPO, SAC, TD3])
@pytest.mark.parametrize("attached", [False, True])
def test_a_loaded_model_needs_the_statistics_of_its_training(algorithm, attached, tmp_path):
    model = trained(algorithm, env := VecNormalize(SB3VecEnv(native())))
    model.save(tmp_path / "model")
    env.save(tmp_path / "statistics")

    def save(given, **options):
        loaded = algorithm.load(tmp_path / "model", given if attached else None, device="cpu")
        save_policy(loaded, given, tmp_path / "mine.npz", **options)

    fresh, used = (VecNormalize(SB3VecEnv(native())) for _ in range(2))
    used.reset()
    for given, options, cause in (
        (single(), {}, "env has no statistics"),
        (single(), {"normalized": True}, "env has no normalisation"),
        (fresh, {}, "are of 0 observations"),
        (fresh, {"normalized": True}, "never seen an observation"),
        (used, {}, "are of 4 observations"),
        (env, {"normalized": False}, "env has a normalisation"),
    ):
        with pytest.raises(ValueError, match=cause):
            save(given, **options)
    assert not (tmp_path / "mine.npz").exists()
    save(VecNormalize.load(tmp_path / "statistics", SB3VecEnv(native())))
    assert_acts_behind(env, model, tmp_path / "mine.npz")


@pytest.mark.parametrize("given", [single, lambda: VecNormalize(SB3VecEnv(native()))])
def test_a_model_that_has_just_learnt_keeps_its_own_statistics(given, tmp_path):
    model = trained(PPO, env := VecNormalize(in_processes(single)))
    env.close()
    save_policy(model, given(), tmp_path / "mine.npz")
    assert_acts_behind(env, model, tmp_path / "mine.npz")


@pytest.mark.parametrize(
    ("make", "cause"),
    [(lambda: Twice(single()), "what Twice does"), (lambda: single(robot="ur3"), "the robot ur3, and env has ur5e")],
)
def test_an_environment_unlike_that_of_the_training_is_refused(make, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        save_policy(trained(PPO, make()), single(), tmp_path / "mine.npz")


@pytest.mark.parametrize("vectorise", [make_vec_env, in_processes])
def test_a_wrapper_of_ones_own_can_be_declared_harmless(vectorise, tmp_path):
    model = trained(PPO, env := vectorise(lambda: Counted(single())))
    save_policy(model, env, tmp_path / "mine.npz", harmless=[Counted])
    env.close()
    assert load_policy(tmp_path / "mine.npz").training["steps"] == 32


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
