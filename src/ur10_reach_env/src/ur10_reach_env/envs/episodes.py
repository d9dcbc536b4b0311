"""A task running on n arms. Both Gymnasium faces are thin layers over this."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from rl_base.settings import unknown
from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.arms.factory import make_arm
from ur10_reach_env.arms.perturbed import PerturbedArm
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.presets import make_preset
from ur10_reach_env.rewards import make_reward
from ur10_reach_env.robots.ur10 import MOVING, Array
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.situation import Situation, Step
from ur10_reach_env.tasks import TASKS

MAX_ARMS = 16_384
MAX_TARGET_COORDINATE = 3.0

Flags = NDArray[np.bool_]


class Episodes:
    now: Situation
    """The truth, which decides reward and outcome."""
    _measured: Situation
    """What observation and command are made from."""

    def __init__(self, settings: EnvSettings, count: int) -> None:
        if not 1 <= count <= MAX_ARMS:
            raise ValueError(f"the number of arms must be between 1 and {MAX_ARMS}, not {count}")
        self.settings = settings
        self.count = count
        self.preset = make_preset(settings)
        self.observation_space = Box(self.preset.low, self.preset.high)
        self.action_space = Box(-1, 1, (MOVING,))
        self._reward = make_reward(settings)
        self._hold = settings.held
        self._steps = np.zeros(count, dtype=int)
        self._success = np.zeros(count, dtype=bool)
        self._started = False
        self._target_rng = self._rng = np.random.default_rng()
        scene = Scene.of(Cell(mounting_height=settings.base_height))
        self.arm: Arm = make_arm(settings, scene, count, self.preset.limits.period)
        if self.arm.real and (settings.perturbed or not settings.allow_exploration):
            self.arm.close()
            if not settings.allow_exploration:
                raise ValueError("only a trained policy may move a real arm, unless allow_exploration is set")
            settings.refuse_perturbations()
        self._perturbed = PerturbedArm(self.arm, settings) if settings.perturbed else None
        self.arm = self._perturbed or self.arm

    def draw_from(self, rng: np.random.Generator) -> None:
        """A new generator starts anew. Targets get it to themselves, so they are the same under any other setting."""
        if rng is not self._target_rng:
            self._target_rng, self._rng, self._started = rng, rng.spawn(1)[0], False
            if self._perturbed:
                self._perturbed.seed(rng)

    def reset(self, ids: NDArray[np.intp], options: dict[str, Any] | None = None) -> None:
        for key in (options or {}).keys() - {"target"}:
            raise unknown("reset option", key, ["target"])
        if not self._started and len(ids) < self.count:
            raise ResetNeeded("the first reset, and one with a seed, must reset all arms")
        target = self.now.target.copy() if self._started else np.zeros((self.count, 3))
        if options:
            target[ids] = _checked_targets(options["target"], self.count)[ids]
        else:
            target[ids] = TASKS[self.settings.task].targets(self._target_rng, len(ids))
        joints = np.tile(self.settings.start_pose, (len(ids), 1))
        stay = np.zeros(len(ids), dtype=bool)
        if turn := self.settings.start_turn:
            joints[:, 0] = np.clip(joints[:, 0] + self._rng.uniform(-turn, turn, len(ids)), -2 * np.pi, 2 * np.pi)
        if self.settings.chain and self._started:
            stay = (self._rng.random(len(ids)) < self.settings.chain) & ~self.now.arm.collision[ids]
            joints[stay] = self.now.arm.position[ids[stay]]
        self.arm.aim(target)
        self.arm.show("target", target)
        self._update(self.arm.reset(ids, joints), target)
        if self.now.arm.collision[ids[~stay]].any():
            raise ValueError(f"at start_pose {list(self.settings.start_pose)} the arm touches itself or the ground")
        self._steps[ids], self._success[ids], self._started = 0, False, True

    def step(self, action: Array) -> tuple[Array, Flags, Flags]:
        """Rewards, and which episodes are terminated and which truncated, for (n, 5) checked actions."""
        if not self._started:
            raise ResetNeeded("call reset() before step()")
        before = self.now
        arm = self.arm.step(self.preset.command(self._measured, action))
        self._update(arm, before.target)
        self._steps += 1
        out_of_time = self._steps >= self.settings.max_steps
        inside = (self.now.distance <= self.settings.threshold) & ~(arm.collision | arm.lost)
        self._success = inside & out_of_time if self._hold else inside
        terminated = arm.collision if self._hold else arm.collision | inside
        reward = self._reward(Step(before, action, self.now, self._success))
        return reward, terminated.copy(), (out_of_time | arm.lost) & ~terminated

    def retarget(self, target: Array) -> None:
        """Moves the targets to (n, 3) in the middle of their episodes."""
        self.arm.aim(target)
        self.arm.show("target", target)
        self._update(self.now.arm, target)

    def _update(self, arm: ArmState, target: Array) -> None:
        self.now = Situation.of(arm, target, self.arm.kinematics)
        self._measured = self._perturbed.measure(self.now) if self._perturbed else self.now

    def observe(self) -> NDArray[np.float32]:
        return self.preset.observe(self._measured)

    def info(self) -> dict[str, np.ndarray]:
        now = self.now
        return {
            "joint_positions": now.arm.position.copy(),
            "joint_velocities": now.arm.velocity.copy(),
            "ee_position": now.tool_position.copy(),
            "target": now.target.copy(),
            "distance": now.distance.copy(),
            "is_success": self._success.copy(),
            "collision": now.arm.collision.copy(),
            "dropped": now.arm.lost.copy(),
        }


def checked_action(action: ArrayLike, shape: tuple[int, ...]) -> Array:
    """The action, clipped to its space."""
    values = np.asarray(action, dtype=float)
    if values.shape != shape:
        raise ValueError(f"an action must have shape {shape}, not {values.shape}")
    if np.count_nonzero(np.isfinite(values)) < values.size:
        raise ValueError("an action must be finite, but this one holds NaN or infinity")
    return np.minimum(np.maximum(values, -1), 1)


def _checked_targets(target: ArrayLike, count: int) -> Array:
    values = np.asarray(target, dtype=float)
    if values.shape not in ((3,), (count, 3)) or not (np.abs(values) <= MAX_TARGET_COORDINATE).all():
        raise ValueError(f"a target must be x, y, z in metres, each within ±{MAX_TARGET_COORDINATE}, not {target!s}")
    return np.broadcast_to(values, (count, 3))
