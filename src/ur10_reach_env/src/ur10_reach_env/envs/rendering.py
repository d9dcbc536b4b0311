"""An environment's `rgb_array` frames and its `human` window."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rl_base.settings import unknown
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.geometry import yawed
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.markers import ghost, placed

if TYPE_CHECKING:
    from ur10_reach_env.scene.painter import Painter

RENDER_MODES = ["rgb_array", "human"]
WINDOW_TITLE = "ur10-rl"
WIDTH, HEIGHT = 480, 360
SIDES = range(16, 4097)
FRAMED_EPISODES = 100


def checked_size(width: int, height: int) -> tuple[int, int]:
    if width not in SIDES or height not in SIDES:
        raise ValueError(f"a picture's sides must be {SIDES[0]} to {SIDES[-1]} pixels, not {width!r} and {height!r}")
    return int(width), int(height)


def free_solids(now: Situation, arm: int) -> list[Body]:
    """The free bodies beside that arm, and the ghost of the goal's. A goal without a yaw turns with its body."""
    solids = []
    for body in now.plant.scene.objects:
        position, rotation, _, _, scale = (column[arm] for column in now.objects[body.name])
        solids += placed(body, position, rotation, scale)
        if body.name == now.goal.body:
            wanted = yawed(now.goal.extra["yaw"])[arm] if "yaw" in now.goal.extra else rotation
            solids += ghost(body, now.target[arm], wanted, scale)
    return solids


def close_up(settings: EnvSettings) -> Array | None:
    """Where the free bodies, the goal and the tip begin in some episodes, (n, 3). None without free bodies."""
    if not settings.scene.objects:
        return None
    task, ids, rng = settings.make_task(FRAMED_EPISODES), np.arange(FRAMED_EPISODES), np.random.default_rng(0)
    task.seed(rng)
    task.resample(ids, {})
    joints = task.drawn["joints"] if "joints" in task.drawn else np.tile(task.start_pose, (len(ids), 1))
    task.begin(ids, joints, rng)
    tips = task.plant.kinematics.tool_pose(joints)[:, :3] @ task.plant.tip_point
    return np.vstack([*task.layout().position, task.goal(np.zeros(len(ids))).position, tips])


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

        settings, wide = self._settings, self._settings.kind.wide
        return Painter(settings.scene, wide, self._size, None if wide else close_up(settings))

    def frame(self, episodes: Episodes, arm: int) -> NDArray[np.uint8]:
        now, goal = episodes.now, episodes.now.goal
        bodies = {name: place[arm] for name, place in episodes.task.shown(goal).items()}
        rotation = None if goal.rotation is None else goal.rotation[arm]
        target, width = None if goal.body else goal.position[arm], now.gripper_width[arm] if now.arm.touch else None
        return np.array(
            self._painter.paint(now.arm.position[arm], target, bodies, rotation, free_solids(now, arm), width)
        )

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
