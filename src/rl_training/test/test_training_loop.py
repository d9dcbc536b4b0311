"""The training loop and its algorithms, on an environment that has nothing to do with the UR10."""

from copy import deepcopy

import gymnasium
import numpy as np
import pytest
import stable_baselines3
import torch
from stable_baselines3.common.logger import configure

from rl_training.evaluation import run_episodes
from rl_training.learners import PPOSettings, TD3Settings
from rl_training.policy import read_policy
from rl_training.run import Run
from rl_training.sb3 import SB3VecEnv
from rl_training.sb3.checkpoint import load_checkpoint
from rl_training.sb3.models import make_model
from rl_training.sb3.training import Training

SMALL = {"num_envs": 8, "net_arch": (32,), "batch_size": 64, "learning_rate": 5e-3, "gamma": 0.1, "evaluations": 2}
TD3 = TD3Settings(**SMALL, steps=1600, learning_starts=100, train_freq=8, gradient_steps=2, buffer_size=5000)
PPO = PPOSettings(**SMALL, steps=3072, n_steps=256, n_epochs=4, log_std_init=-1)
both = pytest.mark.parametrize("settings", [TD3, PPO], ids=["td3", "ppo"])


class Echo(gymnasium.Env):
    """Pays for repeating the observation."""

    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.np_random.integers(1, 8)
        return self.draw(), {}

    def step(self, action):
        error = float(abs(action - self.state)[0])
        self.left -= 1
        return self.draw(), -error, False, self.left == 0, {"error": error}

    def draw(self):
        self.state = self.np_random.uniform(-0.8, 0.8, 1).astype("f")
        return self.state


def echoes(count):
    return gymnasium.vector.SyncVectorEnv([Echo] * count, autoreset_mode="Disabled")


def evaluate(network):
    return {"success_rate": float((run_episodes(echoes(4), network, 40, 99)["error"] < 0.15).mean())}


def train(folder, settings, listener=lambda _: None):
    model, run = make_model(settings, SB3VecEnv(echoes(settings.num_envs))), Run(folder)
    Training(run, model, settings, evaluate, {}, listener).run()
    return run, model


@pytest.mark.parametrize("settings", [TD3, TD3.replace(engine="sbx"), PPO], ids=["td3", "sbx", "ppo"])
def test_it_learns_and_its_policy_file_acts_as_the_stock_model_beside_it(tmp_path, settings):
    run, _ = train(tmp_path, settings)
    history = run.read_progress()
    assert history[0]["success_rate"] < 0.6 and history[-1]["success_rate"] > 0.9
    assert any(run.tensorboard.iterdir())
    stock = (stable_baselines3.PPO if settings is PPO else stable_baselines3.TD3).load(run.model)
    observations = np.linspace(-3, 3, 50, dtype="f")[:, None]
    expected, _ = stock.predict(observations, deterministic=True)
    np.testing.assert_allclose(read_policy(run.policy)[0](observations), expected, atol=1e-5)


@both
def test_a_seed_repeats_however_often_the_policy_is_evaluated(tmp_path, settings):
    def weights(name, **changes):
        run, _ = train(tmp_path / name, settings.replace(steps=512, **changes))
        return read_policy(run.policy)[0].layers[0][0]

    np.testing.assert_array_equal(weights("rarely", evaluations=1), often := weights("often", evaluations=8))
    assert not np.array_equal(often, weights("other", seed=1))


@both
def test_an_interrupted_training_goes_on_with_all_that_it_had(tmp_path, settings):
    def interrupt(progress):
        if progress.steps >= 512:
            raise KeyboardInterrupt

    settings = settings.replace(steps=1024)
    first = make_model(settings, SB3VecEnv(echoes(8)))
    with pytest.raises(KeyboardInterrupt):
        Training(Run(tmp_path), first, settings, evaluate, {}, interrupt).run()

    second = make_model(settings, SB3VecEnv(echoes(8)))
    load_checkpoint(Run(tmp_path).checkpoint, second)
    torch.testing.assert_close(second.policy.state_dict(), first.policy.state_dict(), rtol=0, atol=0)
    for restored, original in zip(second.optimizers, first.optimizers, strict=True):
        torch.testing.assert_close(restored.state_dict()["state"], original.state_dict()["state"], rtol=0, atol=0)
    if isinstance(settings, TD3Settings):
        assert second.replay_buffer.size() == 512 // 8
        np.testing.assert_array_equal(second.replay_buffer.observations, first.replay_buffer.observations)

    seen = []
    run, _ = train(tmp_path, settings, seen.append)
    assert seen[0].steps == 512
    assert [row["steps"] for row in run.read_progress()] == [0, 512, 1024]


def test_a_damaged_checkpoint_is_named(tmp_path):
    Run(tmp_path).checkpoint.write_bytes(b"PK broken")
    with pytest.raises(ValueError, match=r"checkpoint\.pt is damaged"):
        train(tmp_path, TD3)


def always_sample(model, batch):
    model.replay_buffer.sample = lambda size, env=None: type(batch)(
        *(None if part is None else part.repeat(size // len(part), 1) for part in batch)
    )


@pytest.mark.parametrize(("return_steps", "net_arch"), [(1, [32]), (3, [32]), (1, [384, 384])])
def test_the_td3_update_equals_the_stock_one(return_steps, net_arch):
    settings = TD3.replace(
        learning_starts=400, learning_rate=1e-3, gamma=0.9, return_steps=return_steps, net_arch=net_arch
    )
    ours = make_model(settings, SB3VecEnv(echoes(8))).learn(400)
    same = {"learning_rate": 1e-3, "gamma": 0.9, "policy_kwargs": {"net_arch": net_arch}}
    stock = stable_baselines3.TD3("MlpPolicy", SB3VecEnv(echoes(8)), **same)
    stock.policy.load_state_dict(before := deepcopy(ours.policy.state_dict()))
    stock.set_logger(configure(None, []))
    batch = ours.replay_buffer.sample(64)
    for model in (ours, stock):
        always_sample(model, batch)
        torch.manual_seed(0)
        for _ in range(2):  # The second round starts between two moves of the target networks.
            model.train(gradient_steps=3, batch_size=64)
    torch.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict(), rtol=0, atol=1e-6)
    assert all(not torch.equal(value, before[name]) for name, value in ours.policy.state_dict().items())


def test_the_sbx_engine_carries_on_from_the_weights_and_moments_of_the_last_round():
    # With targets that stand still and have no noise, the critics of both engines solve the same problem.
    settings = TD3.replace(learning_starts=400, tau=1e-9, target_policy_noise=0, gamma=0.9)
    models = [make_model(settings.replace(engine=name), SB3VecEnv(echoes(8))).learn(400) for name in ("torch", "sbx")]
    batch, before = models[0].replay_buffer.sample(64), deepcopy(models[0].critic.state_dict())
    for model in models:
        always_sample(model, batch)
        for _ in range(3):
            model.train(gradient_steps=2, batch_size=64)
    ours, lent = (model.critic.state_dict() for model in models)
    torch.testing.assert_close(lent, ours, rtol=0, atol=1e-4)
    assert all((value - before[name]).abs().max() > 1e-2 for name, value in lent.items())


def test_the_sbx_engine_refuses_a_teacher():
    with pytest.raises(ValueError, match="set imitation to 0"):
        TD3.replace(engine="sbx", imitation=1)


def test_evaluation_counts_the_first_episodes_to_start_and_not_the_shortest():
    def lengths(count):
        return run_episodes(echoes(50), np.zeros_like, count, seed=0)["steps"]

    first_round = [np.random.default_rng(seed).integers(1, 8) for seed in range(50)]
    assert lengths(50).tolist() == first_round == lengths(120)[:50].tolist()


def test_a_folder_is_claimed_by_one_training_and_never_overwritten(tmp_path):
    run = Run(tmp_path)
    with run.claimed(resume=False):
        run.write_settings({"seed": 1})
        with pytest.raises(FileExistsError, match="another training"), Run(tmp_path).claimed(resume=True):
            pass
    with pytest.raises(FileExistsError, match="already exists"), run.claimed(resume=False):
        pass
    assert run.read_settings() == {"seed": 1}


def test_a_diverged_training_keeps_its_last_good_policy(tmp_path):
    model = make_model(TD3, SB3VecEnv(echoes(8)))

    def spoil(progress):
        if progress.steps >= 200:
            model.actor.mu[0].weight.data.fill_(np.nan)

    with pytest.raises(ValueError, match="diverged"):
        Training(Run(tmp_path), model, TD3.replace(checkpoint_seconds=0), evaluate, {}, spoil).run()
    assert np.isfinite(read_policy(Run(tmp_path).policy)[0](np.zeros(1))).all()
