"""A preset says what a policy sees and what its actions mean. Training, evaluation and the ROS node all use it."""

from ur10_reach_env.envs.settings import TaskSettings
from ur10_reach_env.presets.base import Preset
from ur10_reach_env.presets.default import DefaultPreset
from ur10_reach_env.presets.published import PublishedPreset


def make_preset(settings: TaskSettings) -> Preset:
    return PublishedPreset(settings) if settings.preset == "published" else DefaultPreset(settings)
