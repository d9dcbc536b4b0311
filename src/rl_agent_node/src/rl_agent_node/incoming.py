"""Which of the predictor's estimates a cup acts on. It knows nothing of ROS."""

import numpy as np

from ball_trajectory.ballistics import BallState
from rl_agent_node.agent import BallGoal
from ur10_reach_env.mdp.balls.flights import FOLLOW_THROUGH_S
from ur10_reach_env.mdp.balls.observations import approach
from ur10_reach_env.mdp.situation import Situation

LEAST_WARNING_S = 0.3
"""A ball that is first seen later than this before it comes down is left alone, as is one that has bounced out."""
AT_THE_CUP_S = 0.03
"""From here on an estimate may be of a ball that has hit the cup."""
BRAKING_S = 0.3


def expiry_of(goal_for: BallGoal, estimate: BallState, age: float, now: Situation | None) -> float | None:
    """In how many seconds the arm is done with this estimate; None if it keeps to what it has.

    `now` is the arm's last cycle, if it is after a ball.
    """
    goal = goal_for(estimate, np.array([age]))
    assert goal.waiting is not None
    left = 0.0 if goal.waiting[0] else float(goal.extra["time_left"][0, 0])
    if now is None or now.goal.waiting is None or now.goal.waiting[0]:
        if left < LEAST_WARNING_S:
            return None
    elif approach(now).time_left[0, 0] < AT_THE_CUP_S:
        return None
    return left + FOLLOW_THROUGH_S + BRAKING_S
