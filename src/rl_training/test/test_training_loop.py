"""The training loop and its algorithms, on an environment that has nothing to do with the UR10."""

import os
import resource
import signal
import zipfile
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
import stable_baselines3
import torch
from stable_baselines3.common.logger import configure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rl_training.evaluation import run_episodes
from rl_training.learners import OffPolicySettings, PPOSettings, SACSettings, TD3Settings
from rl_training.policy import read_policy
from rl_training.run import Run
from rl_training.sb3 import SB3VecEnv
from rl_training.sb3.checkpoint import load_checkpoint
from rl_training.sb3.models import make_model
from rl_training.sb3.networks import export_network
from rl_training.sb3.scaling import value_loss
from rl_training.sb3.training import Training

SMALL = {"num_envs": 8, "net_arch": (32,), "batch_size": 64, "learning_rate": 5e-3, "gamma": 0.1, "evaluations": 2}
TD3 = TD3Settings(**SMALL, steps=1600, learning_starts=100, train_freq=8, gradient_steps=2, buffer_size=5000)
PPO = PPOSettings(**SMALL, steps=3072, n_steps=256, n_epochs=4, log_std_init=-1)
SAC = SACSettings.among(TD3).replace(ent_coef_init=0.02, policy_delay=1)
STOCK = {TD3Settings: stable_baselines3.TD3, PPOSettings: stable_baselines3.PPO, SACSettings: stable_baselines3.SAC}
every = pytest.mark.parametrize("settings", [TD3, PPO, SAC], ids=["td3", "ppo", "sac"])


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


def train(folder, settings, listener=lambda _: None, evaluate=evaluate, init=None):
    model, run = make_model(settings, SB3VecEnv(echoes(settings.num_envs)), init=init), Run(folder)
    with run.claimed(resume=run.config.exists() or run.checkpoint.exists() or run.trained):
        Training(run, model, settings, evaluate, {}, listener).run()
    return run, model


@pytest.mark.parametrize("settings", [TD3, TD3.replace(engine="sbx"), PPO, SAC], ids=["td3", "sbx", "ppo", "sac"])
def test_it_learns_and_its_policy_file_acts_as_the_stock_model_beside_it(tmp_path, settings):
    run, _ = train(tmp_path, settings)
    history = run.read_progress()
    assert history[0]["success_rate"] < 0.6 and history[-1]["success_rate"] > 0.9
    logged = EventAccumulator(str(run.tensorboard)).Reload().Scalars("eval/success_rate")
    assert [event.value for event in logged] == pytest.approx([row["success_rate"] for row in history])
    stock = STOCK[type(settings)].load(run.model)
    observations = np.linspace(-3, 3, 50, dtype="f")[:, None]
    expected, _ = stock.predict(observations, deterministic=True)
    np.testing.assert_allclose(read_policy(run.policy)[0](observations), expected, atol=1e-5)


@every
def test_a_seed_repeats_however_often_the_policy_is_evaluated(tmp_path, settings):
    def weights(name, **changes):
        run, _ = train(tmp_path / name, settings.replace(steps=512, **changes))
        return read_policy(run.policy)[0].layers[0][0]

    np.testing.assert_array_equal(weights("rarely", evaluations=1), often := weights("often", evaluations=8))
    assert not np.array_equal(often, weights("other", seed=1))


@every
def test_an_interrupted_training_goes_on_with_all_that_it_had(tmp_path, settings):
    def interrupt(progress):
        if progress.steps >= 512:
            raise KeyboardInterrupt

    settings = settings.replace(steps=1024)
    first = make_model(settings, SB3VecEnv(echoes(8)))
    with pytest.raises(KeyboardInterrupt):
        Training(Run(tmp_path), first, settings, evaluate, {}, interrupt).run()

    second = make_model(settings, SB3VecEnv(echoes(8)))
    load_checkpoint(Run(tmp_path).checkpoint, second, settings)
    torch.testing.assert_close(second.policy.state_dict(), first.policy.state_dict(), rtol=0, atol=0)
    for restored, original in zip(second.optimizers, first.optimizers, strict=True):
        torch.testing.assert_close(restored.state_dict()["state"], original.state_dict()["state"], rtol=0, atol=0)
    if isinstance(settings, SACSettings):
        assert second.log_ent_coef == first.log_ent_coef
    if isinstance(settings, OffPolicySettings):
        assert second.replay_buffer.size() == 512 // 8
        np.testing.assert_array_equal(second.replay_buffer.observations, first.replay_buffer.observations)

    seen = []
    run, _ = train(tmp_path, settings, seen.append)
    assert seen[0].steps == 512
    assert [row["steps"] for row in run.read_progress()] == [0, 512, 1024]


@pytest.mark.parametrize("settings", [TD3, SAC], ids=["td3", "sac"])
def test_updates_during_the_steps_learn_the_same_on_one_thread_and_on_two(tmp_path, settings, monkeypatch):
    def learnt_on(threads):
        monkeypatch.setattr("rl_training.sb3.threads.THREADS", threads)
        run, model = train(tmp_path / str(threads), settings.replace(num_envs=64, train_freq=32, gradient_steps=4))
        assert model.defer and run.read_progress()[-1]["success_rate"] > 0.9
        return model.policy.state_dict()

    torch.testing.assert_close(learnt_on(1), learnt_on(2), rtol=0, atol=0)


def test_ppo_warms_up_on_shorter_rollouts(tmp_path):
    seen = []
    train(tmp_path, PPO.replace(steps=768, n_steps=192, warm_up=0.25), seen.append)
    assert [progress.steps for progress in seen] == [0, 64, 128, 192, 384, 576, 768]


def test_the_first_policies_are_saved_with_a_checkpoint_and_without_evaluations(tmp_path):
    run, resumable = Run(tmp_path), {}
    train(
        tmp_path,
        TD3.replace(steps=1600),
        lambda now: resumable.update({now.steps: run.checkpoint.exists() and run.policy.exists()}),
    )
    saved = sorted(int(path.stem) for path in run.snapshot(0).parent.iterdir())
    assert saved[:4] == [0, 16, 24, 32] and 290 < saved[-3] <= 320 and saved[-2:] == [800, 1600]
    assert (np.diff(saved[1:-2]) >= 0.1 * np.array(saved[1:-3])).all()
    assert [row["steps"] for row in run.read_progress()] == [0, 800, 1600]
    assert resumable[24]


@every
def test_a_scaled_training_saves_what_acts_on_raw_observations_and_resumes_its_statistics(tmp_path, settings):
    settings = settings.replace(steps=512, normalize_observations=True, reward_scale=0.1, huber_delta=0.05)
    run, model = train(tmp_path, settings)
    scaled, raw = model.get_vec_normalize_env(), np.linspace(-1, 1, 50, dtype="f")[:, None]
    assert scaled.obs_rms.var == pytest.approx(1.6**2 / 12, rel=0.2)
    expected, _ = model.predict(scaled.normalize_obs(raw), deterministic=True)
    assert not np.allclose(model.predict(raw, deterministic=True)[0], expected, atol=1e-3)
    stock = STOCK[type(settings)].load(run.model)
    for actions in (read_policy(run.policy)[0](raw), stock.predict(raw, deterministic=True)[0]):
        np.testing.assert_allclose(actions, expected, atol=1e-5)
    load_checkpoint(run.checkpoint, second := make_model(settings, SB3VecEnv(echoes(8))), settings)
    np.testing.assert_equal(vars(second.get_vec_normalize_env().obs_rms), vars(scaled.obs_rms))


def test_the_critics_learn_from_normalised_observations_and_scaled_rewards():
    settings = TD3.replace(normalize_observations=True, reward_scale=0.1, gamma=0, learning_starts=400)
    model = make_model(settings, SB3VecEnv(echoes(8))).learn(400)
    ((observations, _, targets),) = model._batches(1, 2000)
    assert observations.std() == pytest.approx(1, abs=0.1)
    assert targets.mean() == pytest.approx(0.1 * model.replay_buffer.rewards[:50].mean(), rel=0.1)


def test_a_value_s_loss_is_squared_up_to_huber_delta_and_linear_beyond():
    def losses(delta):
        return [value_loss(torch.tensor(error), torch.tensor(0.0), delta).item() for error in (1.0, 10.0, 20.0)]

    assert (losses(None), losses(2)) == ([1, 100, 400], [1, 36, 76])


def test_a_damaged_checkpoint_is_named(tmp_path):
    Run(tmp_path).checkpoint.write_bytes(b"PK broken")
    with pytest.raises(ValueError, match=r"checkpoint\.pt is damaged"):
        train(tmp_path, TD3)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_checkpoint_that_unpacks_to_more_than_its_size_is_refused_unread(tmp_path, method, monkeypatch):
    with zipfile.ZipFile(Run(tmp_path).checkpoint, "w", method) as archive:
        archive.writestr("archive/data.pkl", bytes(1_000_000))
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("it was unpacked"))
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
    torch.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict(), rtol=0, atol=1e-5)
    assert all(not torch.equal(value, before[name]) for name, value in ours.policy.state_dict().items())


@pytest.mark.parametrize("return_steps", [1, 3])
def test_the_sac_update_equals_the_stock_one(return_steps, monkeypatch):
    settings = SAC.replace(learning_starts=400, learning_rate=1e-3, gamma=0.9, return_steps=return_steps)
    ours = make_model(settings.replace(ent_coef_init=0.5), SB3VecEnv(echoes(8))).learn(400)
    same = {"learning_rate": 1e-3, "gamma": 0.9, "ent_coef": "auto_0.5", "policy_kwargs": {"net_arch": [32]}}
    stock = stable_baselines3.SAC("MlpPolicy", SB3VecEnv(echoes(8)), **same)
    stock.policy.load_state_dict(before := deepcopy(ours.policy.state_dict()))
    stock.set_logger(configure(None, []))
    batch, noise = ours.replay_buffer.sample(64), torch.randn(64, 1)
    monkeypatch.setattr(torch, "randn_like", lambda _: noise)  # The two draw in another order.
    monkeypatch.setattr(torch.distributions.normal, "_standard_normal", lambda *_, **__: noise)
    for model in (ours, stock):
        always_sample(model, batch)
        model.train(gradient_steps=6, batch_size=64)
    torch.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict(), rtol=0, atol=1e-5)
    torch.testing.assert_close(ours.log_ent_coef, stock.log_ent_coef)
    assert all(not torch.equal(value, before[name]) for name, value in ours.policy.state_dict().items())


def test_a_saved_model_needs_nothing_of_ours(tmp_path):
    for settings in (TD3, PPO, SAC):
        make_model(settings, SB3VecEnv(echoes(8))).save(path := tmp_path / "model.zip")
        assert b"rl_training" not in zipfile.ZipFile(path).read("data")


@pytest.mark.parametrize("count", [1, 8, 128])
def test_ppo_collects_the_same_rollout_as_the_stock_one(count):
    ours = make_model(PPO.replace(n_epochs=1), SB3VecEnv(echoes(count))).learn(256)
    same = {"n_steps": ours.n_steps, "gamma": ours.gamma, "policy_kwargs": ours.policy_kwargs, "seed": ours.seed}
    stock = stable_baselines3.PPO("MlpPolicy", SB3VecEnv(echoes(count)), **same).learn(256)
    for name in ("observations", "actions", "log_probs"):
        np.testing.assert_array_equal(getattr(ours.rollout_buffer, name), getattr(stock.rollout_buffer, name))
    for name in ("values", "advantages", "returns"):
        np.testing.assert_allclose(getattr(ours.rollout_buffer, name), getattr(stock.rollout_buffer, name), atol=1e-5)


def test_ppo_follows_the_gradient_of_the_bound_penalty_and_of_hubers_loss():
    one_update = {"n_epochs": 1, "batch_size": 256, "max_grad_norm": 1e9, "vf_coef": 0.3}
    model = make_model(PPO.replace(**one_update, bound_penalty=0.7, huber_delta=0.4), SB3VecEnv(echoes(8)))
    model.policy.action_net.weight.data *= 1000
    before = deepcopy(model.policy)
    (batch,) = model.learn(256).rollout_buffer.get()

    actions, values = before.get_distribution(batch.observations), before.predict_values(batch.observations).flatten()
    excess, errors = (actions.mode().abs() - 1).relu(), (values - batch.returns).abs()
    assert 0 < (excess > 0).sum() < 256 and 0 < (errors > 0.4).sum() < 256
    advantages = (batch.advantages - batch.advantages.mean()) / batch.advantages.std()
    gain = (advantages * (actions.log_prob(batch.actions) - batch.old_log_prob).exp()).mean()
    (0.7 * excess.square().mean() + 0.3 * value_loss(values, batch.returns, 0.4) - gain).backward()
    torch.testing.assert_close(*([each.grad for each in policy.parameters()] for policy in (model.policy, before)))


def test_ppo_holds_a_given_actor_while_its_critic_learns():
    given = export_network(make_model(PPO.replace(seed=1), SB3VecEnv(echoes(8))))
    model = make_model(PPO, SB3VecEnv(echoes(8)), init=given)

    def changed_by_a_rollout():
        before = deepcopy(model.policy.state_dict())
        after = model.learn(256, reset_num_timesteps=False).policy.state_dict()
        return {name for name in before if not torch.equal(before[name], after[name])}

    names = set(model.policy.state_dict())
    assert changed_by_a_rollout() == {name for name in names if "value_net" in name}
    assert changed_by_a_rollout() == names


def test_ppo_imitates_a_teacher_against_its_reward():
    model = make_model(PPO.replace(imitation=5), SB3VecEnv(echoes(8)), teacher=lambda: np.full((8, 1), 0.5))
    model.learn(1024, model.demonstrations)
    np.testing.assert_allclose(export_network(model)(np.linspace(-0.8, 0.8, 9)[:, None]), 0.5, atol=0.15)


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


def test_skipped_episodes_are_the_first_to_start():
    all_of_them, later = (run_episodes(echoes(5), np.zeros_like, 12 - n, 0, skipped=n)["return"] for n in (0, 5))
    np.testing.assert_array_equal(later, all_of_them[5:])


def test_a_folder_is_claimed_by_one_training_and_never_overwritten(tmp_path):
    run = Run(tmp_path)
    with run.claimed(resume=False):
        run.write_settings({"seed": 1})
        with pytest.raises(FileExistsError, match="another training"), Run(tmp_path).claimed(resume=True):
            pass
    with pytest.raises(FileExistsError, match="already exists"), run.claimed(resume=False):
        pass
    assert run.read_settings() == {"seed": 1}


@pytest.mark.parametrize("settings", [TD3, PPO], ids=["td3", "ppo"])
def test_a_diverged_training_keeps_its_last_good_policy(tmp_path, settings):
    model = make_model(settings, SB3VecEnv(echoes(8)))

    def spoil(progress):
        if progress.steps >= 300:
            next(model.policy.parameters()).data.fill_(np.nan)

    with pytest.raises(ValueError, match="diverged"):
        Training(Run(tmp_path), model, settings.replace(checkpoint_seconds=0), evaluate, {}, spoil).run()
    assert np.isfinite(read_policy(Run(tmp_path).policy)[0](np.zeros(1))).all()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def scores(*values):
    remaining = iter(values)
    return lambda _: {"success_rate": 0, "score": next(remaining)}


@every
def test_the_run_keeps_its_best_policy_also_over_a_resume(tmp_path, settings):
    def assert_keeps(steps):
        observations = np.linspace(-1, 1, 9, dtype="f")[:, None]
        expected = read_policy(run.snapshot(steps))[0](observations)
        np.testing.assert_array_equal(read_policy(run.policy)[0](observations), expected)
        stock = STOCK[type(settings)].load(run.model)
        np.testing.assert_allclose(stock.predict(observations, deterministic=True)[0], expected, atol=1e-5)

    settings = settings.replace(steps=1024, evaluations=4)
    run, model = train(tmp_path / "scored", settings, evaluate=scores(0, 5, 5, np.nan, 1))
    assert_keeps(512)
    _, unscored = train(tmp_path / "plain", settings)
    torch.testing.assert_close(model.policy.state_dict(), unscored.policy.state_dict(), rtol=0, atol=0)
    train(run.folder, settings.replace(steps=1280, evaluations=1), evaluate=scores(4))
    assert_keeps(512)
    train(run.folder, settings.replace(steps=1536, evaluations=1), evaluate=scores(6))
    assert_keeps(1536)


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    return read_policy(train(tmp_path_factory.mktemp("learnt"), TD3)[0].policy)[0]


@pytest.mark.parametrize("settings", [TD3, SAC], ids=["td3", "sac"])
def test_a_given_actor_waits_for_its_critics_and_then_learns_on(tmp_path, settings, learnt):
    run, model = train(tmp_path, settings.replace(steps=800, evaluations=5), init=learnt)
    assert run.read_progress()[0]["success_rate"] > 0.9
    first_weights = [read_policy(run.snapshot(steps))[0].layers[0][0] for steps in (160, 320)]
    assert [np.array_equal(weights, learnt.layers[0][0]) for weights in first_weights] == [True, False]
    assert model.replay_buffer.rewards[:10].mean() > -0.3  # Random actions get -0.6.
    assert min(row["success_rate"] for row in run.read_progress()) > 0.8

    _, resumed = train(tmp_path, settings.replace(steps=800))
    np.testing.assert_equal(resumed.given.layers, learnt.layers)


def test_a_policy_of_another_shape_is_no_start(learnt):
    with pytest.raises(ValueError, match=r"has the net_arch \(32,\), and this training \(8, 8\)"):
        make_model(TD3.replace(net_arch=(8, 8)), SB3VecEnv(echoes(8)), init=learnt)
    ppo = export_network(make_model(PPO, SB3VecEnv(echoes(8))))
    with pytest.raises(ValueError, match="has the activation tanh"):
        make_model(TD3, SB3VecEnv(echoes(8)), init=ppo)


def flip(path, share):
    content = bytearray(path.read_bytes())
    content[int(share * len(content))] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "changes", "message"),
    [
        (lambda run: run.checkpoint.unlink(), {}, "no checkpoint.pt to go on from"),
        (lambda run: run.checkpoint.write_bytes(b""), {}, "is damaged"),
        (lambda run: None, {"steps": 100}, "has taken 208 steps already"),
        (lambda run: None, {"net_arch": [8]}, r"trained with net_arch \[32\], and cannot go on with \[8\]"),
    ],
)
def test_a_resume_that_would_lose_work_changes_nothing(tmp_path, harm, changes, message):
    run, _ = train(tmp_path, settings := TD3.replace(steps=201))
    train(tmp_path, settings)  # Ending past its steps is no reason.
    harm(run)
    before = contents(tmp_path)
    with pytest.raises((ValueError, OSError), match=message):
        train(tmp_path, settings.replace(**changes))
    assert contents(tmp_path) == before


def test_damage_anywhere_in_a_checkpoint_is_refused_or_harmless(tmp_path):
    run, model = train(tmp_path, settings := TD3.replace(steps=1000, gradient_steps=1))
    clean, restored, accepted = run.checkpoint.read_bytes(), make_model(settings, SB3VecEnv(echoes(8))), 0
    for share in np.random.default_rng(0).random(60):
        (damaged := tmp_path / f"{share}.pt").write_bytes(clean)
        flip(damaged, share)
        with suppress(ValueError):
            load_checkpoint(damaged, restored, settings)
            torch.testing.assert_close(restored.policy.state_dict(), model.policy.state_dict(), rtol=0, atol=0)
            np.testing.assert_array_equal(restored.replay_buffer.rewards, model.replay_buffer.rewards)
            accepted += 1
    assert accepted < 30


@pytest.mark.parametrize(
    ("stop", "raised"),
    [(lambda: os.kill(os.getpid(), signal.SIGTERM), KeyboardInterrupt), (lambda: 1 / 0, ZeroDivisionError)],
    ids=["sigterm", "error"],
)
def test_whatever_ends_a_training_it_saves_a_checkpoint(tmp_path, stop, raised):
    with pytest.raises(raised):
        train(tmp_path, TD3, lambda progress: progress.steps < 200 or stop())
    assert torch.load(Run(tmp_path).checkpoint)["steps"] == 200
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@contextmanager
def files_of_at_most(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@every
def test_a_run_whose_first_save_finds_no_room_resumes_to_the_same_end(tmp_path, settings):
    settings = settings.replace(steps=512, net_arch=(64, 64))
    start = export_network(make_model(settings.replace(seed=1), SB3VecEnv(echoes(8))))
    whole, model = train(tmp_path / "whole", settings, init=start)
    full, room = Run(tmp_path / "full"), whole.policy.stat().st_size
    with ExitStack() as disk, pytest.raises(OSError, match="File too large"):
        train(full.folder, settings, lambda _: disk.enter_context(files_of_at_most(room)), init=start)
    assert full.policy.exists()
    _, resumed = train(full.folder, settings)
    torch.testing.assert_close(resumed.policy.state_dict(), model.policy.state_dict(), rtol=0, atol=0)


def test_with_no_room_to_begin_nothing_is_left_behind(tmp_path):
    with files_of_at_most(2000), pytest.raises(OSError, match="File too large"):
        train(tmp_path / "run", TD3)
    assert not any(tmp_path.iterdir())


def test_with_no_room_for_the_checkpoint_the_policy_is_still_saved(tmp_path):
    message = r"cannot write .*checkpoint.pt: File too large; the policy so far is in"
    with files_of_at_most(100_000), pytest.raises(OSError, match=message):
        train(tmp_path, TD3.replace(steps=4800, learning_starts=4700, evaluations=1))
    assert Run(tmp_path).policy.read_bytes() == Run(tmp_path).snapshot(4800).read_bytes()


def test_a_training_that_fails_at_once_leaves_its_folder_to_the_next(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(tmp_path / "run", TD3, lambda _: 1 / 0)
    assert not any(tmp_path.iterdir())


def test_a_file_of_a_run_that_is_cut_short_is_named(tmp_path):
    run, _ = train(tmp_path, TD3.replace(steps=16))
    run.write_settings(TD3.model_dump(mode="json"))
    run.write_evaluation({"mujoco": {"episodes": 3}})
    for path, read in [
        (run.config, run.read_settings),
        (run.progress, run.read_progress),
        (run.evaluation, run.read_evaluation),
    ]:
        clean = path.read_bytes()
        for length in (0, 10, 28, len(clean) - 3):
            path.write_bytes(clean[:length])
            with pytest.raises(ValueError, match=path.name):
                read()


def test_the_files_beside_a_policy_are_called_what_they_are(tmp_path):
    run, _ = train(tmp_path, TD3.replace(steps=16))
    for path, kind in [(run.model, "is a Stable-Baselines3 model"), (run.checkpoint, "is a torch checkpoint")]:
        with pytest.raises(ValueError, match=kind):
            read_policy(path)


def test_a_network_too_large_for_a_policy_file_is_refused_before_it_trains():
    with pytest.raises(ValueError, match="net_arch: has 67,108,864 weights"):
        TD3.replace(net_arch=[4096] * 5)
