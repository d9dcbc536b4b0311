"""An environment's `rgb_array` frames and its `human` window."""

import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rl_training.settings import unknown
from ur10_reach_env.catching.episodes import CatchEpisodes
from ur10_reach_env.catching.settings import CatchSettings
from ur10_reach_env.episodes import Episodes
from ur10_reach_env.settings import TaskSettings

if TYPE_CHECKING:
    from ur10_reach_env.painter import Painter

RENDER_MODES = ["rgb_array", "human"]
WINDOW_TITLE = "ur10-rl"


class View:
    def __init__(self, mode: str | None, settings: TaskSettings) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise unknown("render mode", mode, RENDER_MODES)
        self._human = mode == "human"
        self._settings = settings
        self._image: Any = None
        self._due = 0.0

    @cached_property
    def _painter(self) -> "Painter":
        from ur10_reach_env.painter import Painter

        return Painter(self._settings.base_height, wide=isinstance(self._settings, CatchSettings))

    def frame(self, episodes: Episodes, arm: int) -> NDArray[np.uint8]:
        ball = episodes.ball[arm] if isinstance(episodes, CatchEpisodes) else None
        return np.array(self._painter.paint(episodes.now.arm.position[arm], episodes.now.target[arm], ball))

    def update(self, episodes: Episodes) -> None:
        """In `human` mode, shows the first arm in a window at the pace of real time."""
        if not self._human:
            return
        from matplotlib import pyplot

        if self._image is None:
            self._image = pyplot.figure(WINDOW_TITLE).figimage(self.frame(episodes, 0), resize=True)
            pyplot.show(block=False)
        self._image.set_data(self.frame(episodes, 0))
        self._image.figure.canvas.draw_idle()
        self._image.figure.canvas.start_event_loop(max(self._due - time.monotonic(), 0.001))
        self._due = time.monotonic() + 1 / self._settings.action_cycle_rate

    def close(self) -> None:
        if self._image is not None:
            from matplotlib import pyplot

            pyplot.close(self._image.figure)
            self._image = None
