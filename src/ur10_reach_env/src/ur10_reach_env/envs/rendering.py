"""An environment's `rgb_array` frames and its `human` window."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rl_base.settings import unknown
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings

if TYPE_CHECKING:
    from ur10_reach_env.scene.painter import Painter

RENDER_MODES = ["rgb_array", "human"]
WINDOW_TITLE = "ur10-rl"
WIDTH, HEIGHT = 480, 360
SIDES = range(16, 4097)


def checked_size(width: int, height: int) -> tuple[int, int]:
    if width not in SIDES or height not in SIDES:
        raise ValueError(f"a picture's sides must be {SIDES[0]} to {SIDES[-1]} pixels, not {width!r} and {height!r}")
    return int(width), int(height)


class View:
    def __init__(self, mode: str | None, settings: EnvSettings, width: int, height: int) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise unknown("render mode", mode, RENDER_MODES)
        self._human = mode == "human"
        self._settings, self._size = settings, checked_size(width, height)
        self._window: Any = None

    @cached_property
    def _painter(self) -> "Painter":
        from ur10_reach_env.scene.painter import Painter

        return Painter(self._settings.scene, wide=self._settings.kind.wide, size=self._size)

    def frame(self, episodes: Episodes, arm: int) -> NDArray[np.uint8]:
        goal, joints = episodes.now.goal, episodes.now.arm.position[arm]
        bodies = {name: place[arm] for name, place in episodes.task.shown(goal).items()}
        rotation = None if goal.rotation is None else goal.rotation[arm]
        return np.array(self._painter.paint(joints, goal.position[arm], bodies, rotation))

    def update(self, episodes: Episodes) -> None:
        """In `human` mode, shows the first arm in a window at the pace of real time."""
        if not self._human:
            return
        import pygame

        picture = pygame.surfarray.make_surface(self.frame(episodes, 0).swapaxes(0, 1))
        if self._window is None:
            pygame.display.init()
            pygame.display.set_caption(WINDOW_TITLE)
            self._window, self._clock = pygame.display.set_mode(picture.get_size()), pygame.Clock()
        self._window.blit(picture)
        pygame.event.pump()
        self._clock.tick(self._settings.task.action_cycle_rate)
        pygame.display.flip()

    def close(self) -> None:
        if self._window is not None:
            import pygame

            pygame.display.quit()
            self._window = None
