from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ball_trajectory.scenarios import load_scenario
from ur10_reach_env import load_policy
from ur10_reach_env.catching.evaluation import catch_settings, evaluate_catching
from ur10_reach_env.catching.grid import reach_grid
from ur10_reach_env.judging.evaluation import play
from ur10_reach_env.mdp.balls.scoring import Outcome

POLICY = load_policy("catch")


def make(**settings):
    maker = partial(gymnasium.make, "UR10BallCatch-v0") if "preset" in settings else POLICY.make_env
    return maker(mode="evaluation", **settings)


def trace(env, act=POLICY, seed=3, **options):
    observation, info = env.reset(seed=seed, options=options)
    infos, ended = [info], False
    while not ended:
        observation, _, ended, _, info = env.step(act(observation))
        infos.append(info)
    return {name: np.array([each[name] for each in infos]) for name in info}


def saved(path, name, change, count=20):
    scenario = load_scenario(name)
    replace(scenario, source=lambda numbers, seed: change(scenario.source(numbers, seed))).save(path, count, seed=3)
    return path


def shifted(throws, by):
    return replace(throws, samples=throws.samples + by, path=throws.path + by)


def test_it_passes_gymnasiums_checks():
    check_env(make(throws="hard").unwrapped, skip_render_check=True)


def test_an_episode_is_a_whole_flight_and_ends_with_its_score():
    steps, throw = trace(make()), load_scenario("published").throws(1, seed=3)
    np.testing.assert_allclose(steps["ball_position"], throw.position(steps["time"][:, None])[:, 0])
    assert steps["time"][-2] < throw.end_time[0] <= steps["time"][-1]
    assert steps["is_success"].tolist() == [False] * (len(steps["time"]) - 1) + [True]
    assert steps["closest_time"][-1] == pytest.approx(throw.arrival_time[0], abs=0.01)


@pytest.mark.parametrize("preset", ["default", "published"])
def test_the_arm_stands_until_there_is_a_prediction(preset):
    steps = trace(make(preset=preset, min_samples=30), act=lambda _: np.array([0.5, 0, 0, 0, 0]))
    first = steps["has_target"].argmax()
    assert steps["time"][first] == pytest.approx(0.3)  # The thirtieth sample is taken at 0.29 s.
    moved = np.abs(steps["joint_positions"] - steps["joint_positions"][0]).max(axis=1)
    assert moved[first] < 1e-6
    assert moved[first + 1] > 1e-3


@pytest.mark.parametrize("predictor", ["polyfit", "filter"])
def test_an_action_uses_no_sample_of_the_future(tmp_path, predictor):
    def bend(throws):
        return replace(throws, samples=throws.samples + np.outer(throws.sample_times > 0.305, (0, 0.004, 0)))

    plain, bent = (
        trace(make(throws=saved(tmp_path / f"{name}.npz", "hard", change), predictor=predictor))
        for name, change in (("plain", lambda throws: throws), ("bent", bend))
    )
    differs = (plain["target"] != bent["target"]).any(axis=1)
    assert plain["time"][differs.argmax()] == pytest.approx(1 / 3)


def test_a_throw_scores_the_same_alone_and_among_others():
    table = play(POLICY, catch_settings(POLICY, throws="hard"), 300, seed=3)
    np.testing.assert_allclose(table["intercept"], load_scenario("hard").throws(300, seed=3).intercept)
    alone = trace(make(throws="hard"), throw=290)
    assert alone["closest_approach"][-1] == pytest.approx(table["closest_approach"][290], abs=1e-4)


def test_the_vector_form_goes_on_to_the_next_throws():
    env = POLICY.make_vec(3, mode="evaluation")
    observation, _ = env.reset(seed=1)
    caught = []
    for _ in range(85):
        observation, _, terminated, _, info = env.step(POLICY(observation))
        caught += info["throw"][terminated & info["is_success"]].tolist()
    assert sorted(caught) == list(range(6))


@pytest.mark.parametrize("name", ["published", "hard"])
def test_a_ball_beyond_reach_makes_no_lunge(tmp_path, name):
    def too_short(throws):
        return shifted(throws, ((1.8, 0, 0) - throws.intercept)[:, None])

    summary = evaluate_catching(episodes=20, throws=saved(tmp_path / "short.npz", name, too_short))
    assert (summary["outcomes"]["out_of_reach"], summary["catch_rate"]) == (20, 0)
    assert summary["needless_travel"]["max"] < 1e-4


def test_a_ball_that_never_crosses_makes_no_lunge(tmp_path):
    def too_low(throws):
        return replace(shifted(throws, (0, 0, -3)), arrival_time=throws.arrival_time * np.nan)

    steps = trace(make(throws=saved(tmp_path / "low.npz", "published", too_low)))
    assert steps["outcome"][-1] == Outcome.NEVER_CROSSES
    assert steps["tool_travel"][-1] < 1e-4


def test_a_collision_ends_the_throw():
    steps = trace(make(base_height=0.3), act=lambda _: np.array([0, 1, 0, 0, 0]))
    assert steps["outcome"][-1] == Outcome.COLLISION
    assert steps["time"][-1] < 1


def test_the_throws_bring_their_terms_and_settings_override_them():
    own, other = catch_settings(POLICY, throws="hard"), catch_settings(POLICY, throws="hard", delay=0, catch_radius=0.2)
    assert (own.perturbations.delay, own.task.catch_radius, own.task.predictor) == ((0.035,), 0.05, "filter")
    assert (other.perturbations.delay, other.task.catch_radius) == ((0,), 0.2)
    assert evaluate_catching(episodes=50, delay=0.8)["catch_rate"] < 0.5


@pytest.mark.parametrize(
    ("settings", "floor"), [({}, 0.995), ({"min_samples": 30}, 0.95), ({"throws": "hard"}, 0.9)], ids=str
)
def test_the_shipped_policy_catches(settings, floor):
    assert evaluate_catching(episodes=500, seed=11, **settings)["catch_rate"] >= floor


def test_the_grid_takes_longer_the_farther_it_is_from_the_start():
    grid = reach_grid(POLICY)
    assert len(grid.targets) == grid.reached == grid.in_time == 300
    assert np.corrcoef(grid.seconds, np.linalg.norm(grid.targets - (0.57, 0, 0), axis=1))[0, 1] > 0.7
    hurried = reach_grid(POLICY, max_steps=10)
    np.testing.assert_allclose(hurried.seconds, np.where(grid.seconds <= 10 / 30, grid.seconds, np.nan))


def test_a_rendering_shows_the_ball():
    env = make(render_mode="rgb_array")
    observation, _ = env.reset(seed=0)
    for _ in range(22):
        observation, *_ = env.step(POLICY(observation))
    red, green, blue = env.render().astype(int).transpose(2, 0, 1)
    assert ((red > 200) & (abs(green - 160) < 30) & (blue < 80)).sum() > 30


@pytest.mark.parametrize(
    ("env_id", "settings", "message"),
    [
        ("UR10BallCatch-v0", {"throws": "hard"}, "needs mode='evaluation'"),
        ("UR10BallCatch-v0", {"mode": "eval"}, "did you mean 'evaluation'"),
        ("UR10BallCatch-v0", {"mode": "evaluation", "throws": "hrad"}, "neither a file nor"),
        ("UR10BallCatch-v0", {"mode": "evaluation", "min_samples": 2}, "min_samples"),
        ("UR10Reach-v0", {"mode": "evaluation", "throws": "hard"}, "of the task catch and cup, not of reach"),
    ],
)
def test_wrong_settings_are_named(env_id, settings, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(f"ur10_reach_env:{env_id}", **settings)
