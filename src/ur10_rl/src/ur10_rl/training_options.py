"""The options of the commands that train."""

from dataclasses import fields

from ball_trajectory.recordings.reading import Reading
from ur10_reach_env.envs import settings as env
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.training.recipes import PARTS, TrainingEpisodes
from ur10_rl.options import options_for
from ur10_rl.parser import Aside

Options = options_for(*env.PARTS, *PARTS, without=["task"])

_OF_RECORDINGS = (*(field.name for field in fields(Reading)), "robot_position", "robot_yaw")
_SET_OTHERWISE = ("surrogate", "train_surrogate", "retry", "base_height", "driven_joints")
"""By the training itself, by --train-retry, by --mounting-height, and by the task."""
_FINE_POINTS = (
    "start_turn",
    "start_anywhere",
    "moving_share",
    "aim",
    "slow_radius",
    "bound_penalty",
    "checkpoint_seconds",
)

ASIDE = Aside(
    rare=(*TrainingEpisodes.model_fields, *_FINE_POINTS),
    unlisted=(*RealArmSettings.model_fields, *_OF_RECORDINGS, *_SET_OTHERWISE),
    note="For a real arm's guard, and for a recording as --throws, give the options that ur10-rl evaluate --help-all "
    "describes.",
)
