"""What is particular to a task or a preset, and the Gymnasium interface. test_task_contract.py has what all share."""

import gymnasium
import numpy as np
import pygame
import pytest
import stable_baselines3
from gymnasium.envs.registration import EnvSpec
from scipy.stats import ks_2samp

from rl_training.sb3 import SB3VecEnv
from ur10_reach_env.envs.environments import UR10Env, UR10VectorEnv
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import evaluate_policy, play
from ur10_reach_env.robots.model import load_robot

UR10 = load_robot("ur10")
REACH = "ur10_reach_env:UR10Reach-v0"


def test_reach_targets_are_uniform_outside_the_cylinder():
    cube = np.random.default_rng(0).uniform((-1.3, -1.3, 0), 1.3, (40_000, 3))
    expected = cube[(np.linalg.norm(cube, axis=1) < 1.3) & (np.hypot(*cube.T[:2]) > 0.3)]
    drawn = EnvSettings.parse({}).make_task().region.sample(np.random.default_rng(1), 20_000)
    for measure in (*(lambda p, i=i: p[:, i] for i in range(3)), lambda p: np.linalg.norm(p, axis=1)):
        assert ks_2samp(measure(drawn), measure(expected)).pvalue > 0.001
    assert np.hypot(*drawn.T[:2]).min() >= 0.3 and np.linalg.norm(drawn, axis=1).max() <= 1.3


def test_catch_starts_with_the_tool_at_the_centroid():
    _, info = gymnasium.make("UR10BallCatch-v0").reset(seed=0)
    np.testing.assert_allclose(info["ee_position"], [0.57, 0, 0], atol=0.002)


def test_a_random_agent_fares_as_published():
    summary = evaluate_policy("random", 1000, preset="published")
    assert 0.005 < summary["success_rate"] < 0.035
    assert 0.02 < summary["collision_rate"] < 0.07
    assert summary["mean_final_distance"] == pytest.approx(1.36, abs=0.06)


@pytest.mark.parametrize("frame", ["base", "end-effector"])
def test_the_published_observation_is_equation_3_3(frame):
    env, target = gymnasium.make(REACH, preset="published", target_frame=frame), [0.3, -0.4, 0.5]
    env.reset(options={"target": target})
    observation, *_, info = env.step(np.full(5, 0.3))
    (r, polar, azimuth), joints = observation[:3], info["joint_positions"]
    point = [r * np.sin(polar) * np.cos(azimuth), r * np.sin(polar) * np.sin(azimuth), r * np.cos(polar), 1]
    pose = np.eye(4) if frame == "base" else UR10.kinematics.tool_pose(joints[None])[0]
    np.testing.assert_allclose((pose @ point)[:3], target, atol=1e-5)
    np.testing.assert_allclose(observation[3:8] * np.pi * [2, 2, 1, 2, 2], joints[:5], atol=1e-5)
    np.testing.assert_allclose(observation[8:], info["joint_velocities"][:5], atol=1e-5)


@pytest.mark.parametrize(
    ("reward", "log", "joint", "bonus"),
    [
        ("normal", 0, 0, 100),
        ("joint", 0, 1, 100),
        ("log", 1, 0, 100),
        ("log-no-threshold", 1, 0, 0),
        ("joint-log", 1, 1, 100),
    ],
)
def test_the_five_published_rewards(reward, log, joint, bonus):
    env = gymnasium.make(REACH, preset="published", reward=reward)
    tool = env.reset(seed=0)[1]["ee_position"]
    for offset, reached in ((0.5, False), (0, True)):
        env.reset(options={"target": tool + offset})
        observation, paid, terminated, _, info = env.step(np.zeros(5))
        base = -np.log(info["distance"] + 0.1) - 1 if log else -info["distance"]
        assert paid == pytest.approx(base - joint * np.abs(observation[3:8]).sum() + bonus * reached, abs=1e-5)
        assert terminated == (reached and bonus > 0)


def test_hitting_the_ground_ends_the_episode_at_a_cost_of_400():
    env = gymnasium.make(REACH, preset="published")
    env.reset(options={"target": [1, 0, 0.5]})
    terminated = False
    while not terminated:
        _, reward, terminated, truncated, info = env.step([0, -0.8, 0, 0, 0])
        assert not truncated
    assert info["collision"] and not info["is_success"]
    assert reward == pytest.approx(-400 - info["distance"])


def test_with_hold_an_episode_runs_to_its_last_step():
    env = gymnasium.make(REACH, hold=True, max_steps=3)
    env.reset(options={"target": env.reset()[1]["ee_position"]})
    results = [env.step(np.zeros(5))[2:] for _ in range(3)]
    assert [(*ends, info["is_success"]) for *ends, info in results] == [(False, False, True)] * 2 + [
        (False, True, True)
    ]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_autoreset_works_as_in_gymnasiums_own_vector_environment(mode):
    ours = gymnasium.make_vec(REACH, 1, max_steps=2, autoreset_mode=mode)
    theirs = gymnasium.make_vec(REACH, 1, "sync", {"autoreset_mode": mode}, max_steps=2)
    ours.reset(seed=0), theirs.reset(seed=0)
    for _ in range(7):
        (*mine, my_info), (*expected, info) = ours.step(np.ones((1, 5))), theirs.step(np.ones((1, 5)))
        np.testing.assert_equal(mine, expected)
        np.testing.assert_equal(list(my_info.get("final_obs", [])), list(info.get("final_obs", [])))


def test_a_seed_gives_the_same_targets_under_any_setting_and_for_any_count():
    def targets(count, **settings):
        parsed = EnvSettings.parse({"max_steps": 2} | settings)
        return play(lambda seen: np.zeros((len(seen), 5)), parsed, count)["target"]

    np.testing.assert_array_equal(targets(5), targets(600, delay=(0, 0.1), chain=0.5)[:5])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"treshold": 0.1}, "did you mean 'threshold'"),
        ({"threshold": -1}, "threshold: should be greater than 0"),
        ({"reward": "logg"}, "did you mean 'log'"),
        ({"reward": "nowhere:reward"}, "cannot import the reward"),
        ({"start_pose": [0, 0, 0]}, "six angles"),
        ({"start_pose": [0, 1, 0, 0, 0, 0]}, "touches itself or its cell"),
        ({"target_frame": "base"}, "needs the published preset"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(REACH, **settings).reset()


def test_a_changed_start_pose_takes_effect():
    pose = [1, -1.5, 1, 0, -1, 0.5]
    assert gymnasium.make(REACH, start_pose=pose).reset()[1]["joint_positions"].tolist() == pose


@pytest.mark.parametrize(("action", "message"), [([np.nan] * 5, "NaN"), ([0] * 6, r"shape \(5,\)"), (0, "shape")])
def test_a_bad_action_is_refused_and_moves_nothing(action, message):
    env = gymnasium.make(REACH).unwrapped
    before, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.step(action)
    np.testing.assert_array_equal(env.episodes.observe()[0], before)


@pytest.mark.parametrize("options", [{"target": [0, np.nan, 0]}, {"target": [500, 0, 300]}, {"targt": [1, 0, 0]}])
def test_a_bad_target_is_refused(options):
    with pytest.raises(ValueError, match="target"):
        gymnasium.make(REACH).reset(options=options)


def test_a_reward_of_ones_own_is_paid_and_checked():
    env = gymnasium.make(REACH, reward=lambda step: step.after.tool_position[:, 2])
    env.reset()
    _, reward, *_, info = env.step(np.ones(5))
    assert reward == info["ee_position"][2]
    (env := gymnasium.make(REACH, reward=lambda step: step.after.distance * np.nan)).reset()
    with pytest.raises(ValueError, match="one finite number"):
        env.step(np.ones(5))


def test_a_frame_shows_the_arm_move():
    env = gymnasium.make(REACH, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(np.ones(5))
    assert before.dtype == np.uint8 and before.shape == (360, 480, 3)
    assert 0 < (env.render() != before).mean() < 0.05


def test_the_human_window_shows_the_same_frame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window, frames = (gymnasium.make(REACH, render_mode=mode) for mode in ("human", "rgb_array"))
    for env in (window, frames):
        env.reset(seed=0)
        env.step(np.ones(5))
    np.testing.assert_array_equal(
        pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1), frames.render()
    )
    window.close()
    assert pygame.display.get_surface() is None


@pytest.mark.parametrize("batched", [False, True])
def test_a_stock_script_trains_on_it(batched):
    env = SB3VecEnv(gymnasium.make_vec(REACH, 4, max_steps=5, autoreset_mode="Disabled")) if batched else None
    model = stable_baselines3.SAC("MlpPolicy", env or gymnasium.make(REACH, max_steps=5), learning_starts=36).learn(40)
    assert model.replay_buffer.timeouts.sum() == len(model.ep_success_buffer) == len(model.ep_info_buffer) == 8


def to_the_end(env, **options):
    """The steps of an episode at rest, and its last `info`."""
    env.reset(seed=0, options=options)
    steps, ended = 0, False
    while not ended:
        *_, terminated, truncated, info = env.step(np.zeros(env.action_space.shape))
        steps, ended = steps + 1, terminated or truncated
    return steps, info


def test_a_time_limit_shortens_an_episode_and_its_end_is_judged():
    env = gymnasium.make(REACH, hold=True, max_episode_steps=4)
    tool = env.reset()[1]["ee_position"]
    for offset, success in ((0, True), (0.3, False)):
        steps, info = to_the_end(env, target=tool + offset)
        assert (steps, env.spec.max_episode_steps, info["is_success"]) == (4, 4, success)


def test_a_time_limit_cannot_lengthen_an_episode_and_the_spec_says_so():
    env = gymnasium.make(REACH, max_steps=3, max_episode_steps=5)
    with pytest.warns(UserWarning, match="end after 3 steps, not 5: give max_steps=5"):
        assert env.spec.max_episode_steps == to_the_end(env)[0] == 3


def test_a_spec_makes_the_same_environment_again():
    spec = gymnasium.make(REACH, max_steps=400).spec
    for again in (spec, EnvSpec.from_json(spec.to_json())):
        assert to_the_end(gymnasium.make(again))[0] == gymnasium.make_vec(again, 2).spec.max_episode_steps == 400


def test_the_limit_of_a_users_own_environment_is_not_taken_for_ours():
    spec = EnvSpec("Skipping-v0", lambda: gymnasium.wrappers.MaxAndSkipObservation(UR10Env(), 4), max_episode_steps=50)
    assert to_the_end(gymnasium.make(spec))[0] == 50


def test_it_answers_as_torchrl_expects():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make(REACH, frameskip=1)
    for mode in gymnasium.vector.AutoresetMode:
        assert gymnasium.make_vec(REACH, 2, autoreset_mode=mode.value).autoreset_mode is mode


def test_a_vector_environment_that_was_refused_can_be_closed_as_older_gymnasiums_do():
    env = UR10VectorEnv.__new__(UR10VectorEnv)
    with pytest.raises(ValueError, match="threshold"):
        env.__init__(threshold=-1)
    env.close()
    assert env.closed
