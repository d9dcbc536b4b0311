"""The task cup, and its shipped policies."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ball_trajectory.ballistics import GRAVITY, BallState
from ur10_reach_env import Goal, Situation, load_policy
from ur10_reach_env.arms.base import ArmState, Ball
from ur10_reach_env.catching.bouncing import UPRIGHT
from ur10_reach_env.catching.evaluation import evaluate_catching
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import play
from ur10_reach_env.mdp.balls import keeping
from ur10_reach_env.mdp.balls.keeping import NO_FATE, Fate
from ur10_reach_env.robots.motion import Reference


def throw_at(act, episodes=32, **settings):
    return play(act, EnvSettings.parse(load_policy("cup").env_settings(**settings)), episodes, seed=5)


def test_gymnasium_accepts_the_environment():
    with closing(gymnasium.make("UR10CupCatch-v0")) as env:
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize("robot", ["ur10", "ur10e"])
@pytest.mark.parametrize(("throws", "ball"), [("published", "lively"), ("anywhere", "soft")])
def test_the_shipped_policies_keep_the_ball_and_give_way_to_it(robot, throws, ball):
    summary = evaluate_catching("cup", 48, robot=robot, throws=throws, ball=ball)
    assert summary["catch_rate"] > 0.9
    assert summary["collision_rate"] == 0
    assert summary["impact_share"]["median"] < 0.6


def test_gazebo_keeps_the_same_balls_at_the_same_impacts():
    ours, theirs = (throw_at(load_policy("cup"), 3, sim=sim, ball="lively") for sim in ("mujoco", "gazebo"))
    assert theirs["is_success"].all()
    assert np.median(np.abs(theirs["impact_speed"] - ours["impact_speed"])) < 0.3


def test_a_ball_that_is_too_lively_bounces_out():
    assert np.mean(throw_at(load_policy("cup"), 16, restitution=0.9)["outcome"] == Fate.BOUNCED_OUT) > 0.7


def test_an_arm_that_does_nothing_reaches_few_balls():
    table = throw_at(lambda observation: np.zeros((len(observation), 5)))
    assert np.mean(table["outcome"] == Fate.NOT_REACHED) > 0.7


def test_a_ball_out_of_reach_makes_no_lunge():
    policy = load_policy("cup")
    table = throw_at(policy, spread=(1.5, 2.5))
    assert np.abs(table["joint_positions"] - policy.task.start_pose).max() < 1e-3


def test_the_policy_sees_the_estimate_and_not_the_ball():
    with closing(load_policy("cup").make_env(throws="hard")) as env:
        env.reset(seed=0)
        for _ in range(15):
            observation, *_, info = env.step(np.zeros(5))
        episodes = env.unwrapped.episodes
        blind = episodes.now.toward(episodes.now.goal._replace(flight=None, bodies={}))
        assert np.array_equal(episodes.interface.observe(blind)[0], observation)
        assert 1e-4 < np.linalg.norm(info["target"] - info["intercept"]) < 0.1


def test_a_live_estimate_gives_a_goal_until_the_ball_is_past():
    task, velocity = load_policy("cup").task, np.array([[-4.0, 0, 4.9]])
    estimate = BallState(np.array([[5.0, 0, 0]]), velocity, GRAVITY[None], np.zeros(1), velocity * 0)
    early, late = (task.goal_for(estimate, np.array([age])) for age in (0.2, 1.3))
    assert early.position[0] == pytest.approx((1, 0, 0))
    assert early.extra["time_left"][0] == pytest.approx(0.8)
    assert (early.waiting[0], late.waiting[0]) == (False, True)


def test_the_surrogate_has_other_throws_than_the_evaluation_of_its_seed():
    landings = []
    for surrogate in (False, True):
        with closing(gymnasium.make_vec("UR10CupCatch-v0", 64, surrogate=surrogate)) as env:
            env.reset(seed=0)
            landings.append(set(env.episodes.task.drawn["intercept"][:, 0].round(9)))
    assert not landings[0] & landings[1]


@pytest.mark.parametrize(
    ("inside_until", "speed", "fate"),
    [(9, 0, Fate.KEPT), (9, 0.1, Fate.NOT_AT_REST), (0, 0, Fate.RIM), (0.2, 0, Fate.BOUNCED_OUT), (1, 0, Fate.SPILT)],
)
def test_a_fate_follows_from_how_long_the_ball_stayed(inside_until, speed, fate):
    plant, joints, no = load_policy("cup").task.plant, UPRIGHT[None], np.zeros(1, dtype=bool)
    mouth = plant.tip_position(joints)

    def at(time):
        ball = Ball(mouth + np.array([0, 0, -0.08 if time < inside_until else 0.2]), mouth * 0, ~no)
        arm = ArmState(joints, joints * 0 + speed, Reference.at_rest(joints), no, no, ball)
        goal = Goal(mouth, extra={"time": np.array([time])}, flight=np.stack([mouth, [(0, 0, -5)]], axis=1))
        return Situation(plant, arm, goal, memory)

    memory = {name: np.array([value]) for name, value in keeping.MEMORY.items()}
    for time in np.arange(1, 48) / 30:
        assert memory["outcome"][0] == NO_FATE or time > 1.5
        memory = memory | keeping.keeping(at(time - 1 / 30), at(time), plant.scene.cup, no, no)
    assert memory["outcome"][0] == fate


def test_a_ball_that_flies_through_the_arm_has_hit_it():
    plant, joints, no = load_policy("cup").task.plant, UPRIGHT[None].repeat(2, axis=0), np.zeros(2, dtype=bool)
    elbow = plant.kinematics.frames(joints)[2, :, :3, 3] + [(0, 0, 0), (0, 0, 0.3)]
    memory = {name: np.array([value] * 2) for name, value in keeping.MEMORY.items()}
    arm = ArmState(joints, joints * 0, Reference.at_rest(joints), no, no, Ball(elbow, elbow * 0, no))
    flights = (np.stack([elbow + np.array([0, y, 0]), elbow * 0], axis=1) for y in (0.4, -0.4))
    before, now = (
        Situation(plant, arm, Goal(elbow, extra={"time": np.ones(2)}, flight=each), memory) for each in flights
    )
    found = keeping.keeping(before, now, plant.scene.cup, keeping.struck(before, now, ~no), ~no)
    assert found["outcome"].tolist() == [Fate.HIT_THE_ARM, Fate.NOT_REACHED]
