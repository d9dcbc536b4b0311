from contextlib import closing
from functools import cache

import numpy as np
import pytest

from ball_catch.cup_referee import follow_ball
from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.flight import Flight
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.catching.bouncing import UPRIGHT
from ur10_reach_env.driver.pitcher import Pitcher
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.balls.keeping import Fate
from ur10_reach_env.mdp.balls.scoring import Motion
from ur10_reach_env.robots.motion import Reference

PERIOD, SPEED, ARRIVAL = 0.008, 6.0, 0.3
TIMES = np.arange(1, 250) * PERIOD


@cache
def scene_of(restitution):
    return EnvSettings.parse({"task": "cup", "restitution": restitution}).scene


def drop(arm, pitcher, aside, start=0.0):
    """The positions of a ball that is pitched straight down, from samples that come 16 ms late."""
    mouth = arm.kinematics.tool_position(UPRIGHT[None])[0] + (aside, 0, 0.125)
    path = []
    for now in TIMES:
        path.append(arm.step(Reference.at_rest(UPRIGHT[None])).ball.position[0])
        if (since := now - 0.016 - ARRIVAL) < 0.05:
            pitcher.follow(start + now - 0.016, mouth + since * (GRAVITY * since / 2 - (0, 0, SPEED)), start + now)
    return np.array(path)


def judged(restitution=0.1, aside=0.0, until=2.0, noise=0.0, joint_speed=0.0):
    with closing(MujocoArm(scene := scene_of(restitution), 1, PERIOD)) as arm:
        arm.reset(np.arange(1), UPRIGHT[None])
        path = drop(arm, Pitcher(arm), aside) + np.random.default_rng(0).normal(0, noise, (len(TIMES), 3))
    seen = (TIMES > 0.02) & (until > TIMES) & (path[:, 2] > -1)
    motion = Motion(TIMES, np.tile(UPRIGHT, (len(TIMES), 1, 1)), np.full((len(TIMES), 1, 6), joint_speed))
    row = follow_ball(scene, scene.robot.kinematics, Flight("ball", TIMES[seen], path[seen]), motion)
    return {name: column[0] for name, column in row.items()}


@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_soft_ball_is_kept_and_its_impact_is_measured(noise):
    row = judged(aside=0.01, noise=noise)
    assert row["outcome"] == Fate.KEPT
    assert row["impact_speed"] == pytest.approx(SPEED, abs=0.15 + 300 * noise)
    assert row["closest_approach"] == pytest.approx(0.01, abs=0.001 + 2 * noise)
    assert row["contact_time"] == pytest.approx(ARRIVAL + 0.014, abs=0.016)


@pytest.mark.parametrize(
    ("how", "fate"),
    [
        ({"aside": 0.2}, Fate.NOT_REACHED),
        ({"aside": 0.08}, Fate.RIM),
        ({"aside": -0.12}, Fate.HIT_THE_ARM),
        ({"aside": 0.02, "restitution": 0.8, "until": 0.6}, Fate.BOUNCED_OUT),
        ({"joint_speed": 0.1}, Fate.NOT_AT_REST),
        ({"until": ARRIVAL - 0.05}, Fate.UNSEEN),
        ({"until": ARRIVAL + 0.5}, Fate.UNSEEN),
    ],
)
def test_any_other_ball_gets_its_reason_or_is_unseen(how, fate):
    assert judged(**how)["outcome"] == fate


def test_after_a_pause_the_pitcher_takes_the_ball_out_of_the_cup_for_the_next_throw():
    with closing(MujocoArm(scene_of(0.1), 1, PERIOD)) as arm:
        arm.reset(np.arange(1), UPRIGHT[None])
        pitcher = Pitcher(arm)
        kept, missed = drop(arm, pitcher, 0), drop(arm, pitcher, 0.2, start=2)
    assert kept[-1, 2] > 0 > missed[-1, 2]
