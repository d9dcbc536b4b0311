from rl_training.settings import Settings


class RealArmSettings(Settings):
    """The ros_control arm and its guard."""
