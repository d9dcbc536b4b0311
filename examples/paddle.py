"""Roll a ball to the middle of a paddle, and keep it there. Train it with: ur10-rl train examples/paddle.py"""

import numpy as np

from ur10_reach_env import Body, Goal, Placement, Task, rewards, term

UP = np.array([0, 0, 1])
BALL = Body("ball", "sphere", 0.02, kind="free", mass=0.03, colour=(1, 0.6, 0.1, 1))


@term("mixed")
def ball_on_paddle(now):
    """In the paddle's frame: the ball's place and its rolling, which way is up, and the way back to the start."""
    vectors = [20 * (now.body.position - now.tool_position), now.body.spin / 10, [10 * UP], 10 * now.error]
    return np.concatenate([np.vecdot(now.tool_pose[:, :3, :3].mT, np.array(each)[:, None]) for each in vectors], 1)


@term("m/s")
def paddle_motion(now):
    return np.vecdot(now.tool_pose[:, :3, :3].mT, 5 * now.commanded.tool_velocity[:, None])


def centred(step):
    return np.exp(-step.after.distance / 0.03)


class Paddle(Task):
    bodies = (BALL,)
    contacts = (("tool", "ball"),)
    start = (0, -1.7, 1.7, -1.57, 1.57, 0)
    joints = 6
    episode_s = 4
    observation = (ball_on_paddle, paddle_motion)
    reward_terms = {centred: 0.3, rewards.unrest: -0.03, rewards.collision: -1}
    training = {"steps": 300_000, "num_envs": 128, "n_steps": 2048, "batch_size": 256, "gamma": 0.95}
    defaults = {
        "action": "twist",
        "tool_shape": "cylinder",
        "tool_offset": (0, 0, 0.02),
        "tool_radius": 0.1,
        "parameters": {"twist": {"speed": 0.05, "turn_rate": 0.5}},
        "threshold": 0.01,
        "hold": True,
    }

    def draw(self, rng, count):
        middle = self.plant.tip_position(self.start_pose[None]) + UP * BALL.size
        aside = rng.uniform(-0.05, 0.05, (count, 3)) * (1, 1, 0)
        return {"target": np.tile(middle, (count, 1)), "ball": middle + aside + UP * 0.002}

    def placements(self):
        return {"ball": Placement(self.drawn["ball"])}

    def goal(self, time):
        return Goal(self.drawn["target"], body="ball")
