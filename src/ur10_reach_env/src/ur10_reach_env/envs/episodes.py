"""A task running on n arms. Both Gymnasium environments are thin layers over this."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from rl_base.settings import unknown
from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.arms.perturbed import PerturbedArm
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.envs.checks import checked_reward, checked_task
from ur10_reach_env.envs.retries import Retries
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.goal_configurations import renewed
from ur10_reach_env.mdp.reachability import CLEARANCE_M, free_poses
from ur10_reach_env.mdp.rewards import named_reward
from ur10_reach_env.mdp.sampler import Rows, Sampler, checked_rows
from ur10_reach_env.mdp.situation import Ends, Flags, Situation, Step
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.scene.scene import Scene

MAX_ARMS = 16_384


class Episodes:
    now: Situation
    """The truth, which decides reward and outcome."""
    measured: Situation
    """What observation and command are made from."""

    def __init__(self, settings: EnvSettings, count: int) -> None:
        if not 1 <= count <= MAX_ARMS:
            raise ValueError(f"the number of arms must be between 1 and {MAX_ARMS}, not {count}")
        self.settings, self.count = settings, count
        self.task, self.interface = checked_task(settings.kind, settings.task, settings.scene, count)
        reward = named_reward(settings.task)
        self.observation_space = Box(self.interface.low, self.interface.high)
        self.action_space = Box(-1, 1, (self.task.joints,))
        self.steps = np.zeros(count, dtype=int)
        """Of each arm's episode so far."""
        self.spread = 1.0
        """Share of `start_turn` and `start_anywhere` that is in force. A training's warm-up lowers it."""
        self._success = np.zeros(count, dtype=bool)
        self._started = False
        self._ends: Ends | None = None
        self._observation: NDArray[np.float32] | None = None
        self._task_rng = self._rng = np.random.default_rng()
        self._anywhere = Sampler(partial(_free_starts, settings.scene), "a pose in which the arm is free")
        self.arm: Arm = make_arm(settings.arm, settings.scene, count, self.task.plant.limits.period, self.task)
        if self.arm.real and (settings.perturbations.perturbed or not settings.arm.allow_exploration):
            self.arm.close()
            if not settings.arm.allow_exploration:
                raise ValueError("only a trained policy may move a real arm, unless allow_exploration is set")
            settings.perturbations.refuse()
        if self.arm.kinematics is not self.task.plant.kinematics:  # A real arm knows its calibration.
            self.task = settings.make_task(count, self.arm.kinematics)
        self._retries = Retries(self.task, self._rng)
        self._reward = reward or self.task.reward
        self._has_view = type(self.arm).show is not Arm.show
        perturbed = settings.perturbations.perturbed
        self._perturbed = PerturbedArm(self.arm, settings.perturbations, self.task.plant.limits) if perturbed else None
        self.arm = self._perturbed or self.arm

    def draw_from(self, rng: np.random.Generator) -> None:
        """A new generator starts anew. Targets get it to themselves, so they are the same under any other setting."""
        if rng is not self._task_rng:
            self._task_rng, self._rng, self._started = rng, rng.spawn(1)[0], False
            self.task.seed(rng)
            self._anywhere.seed(self._rng)
            self._retries = Retries(self.task, self._rng)
            if self._perturbed:
                self._perturbed.seed(rng)

    def reset(self, ids: NDArray[np.intp], options: Mapping[str, Any] | None = None) -> None:
        options = options or {}
        for key in options.keys() - set(self.task.reset_options):
            raise unknown("reset option", key, self.task.reset_options)
        if not self._started and len(ids) < self.count:
            raise ResetNeeded("the first reset, and one with a seed, must reset all arms")
        joints = self._given_starts(options["joints"])[ids] if "joints" in options else self._starts(ids)
        retrying = self.settings.task.retry and not options
        if retrying and self._started:
            self._retries.note(ids, self.now, self._success)
        self.task.resample(ids, options)
        if retrying:
            joints = self._retries.mix_in(ids, joints)
        self.task.begin(ids, joints, self._rng)
        if len(ids) and (ends := self.task.ends(ids, joints)):
            self._ends = renewed(self._ends, self.count, ids, ends)
        self.steps[ids], self._success[ids] = 0, False
        seen = self._observation if self._started and len(ids) < self.count else None
        if self._has_view and "target" in self.task.drawn:  # A robot server gets it only with a command.
            self.arm.show("target", self.task.drawn["target"])
        self._update(self.arm.reset(ids, joints))
        self._started = True
        if seen is not None and len(ids):  # The other arms see what they saw.
            self._observation = seen.copy()
            self._observation[ids] = self.interface.observe(self.measured.rows(ids))

    def step(self, action: Array) -> tuple[Array, Flags, Flags]:
        """Rewards, and which episodes are terminated and which truncated, for (n, joints) checked actions."""
        if not self._started:
            raise ResetNeeded("call reset() before step()")
        before = self.now
        arm = self.arm.step(self.interface.command(self.measured, action))
        self.steps += 1
        self._update(arm)
        self._success, terminated, truncated = self.task.judge(self.now, self.steps >= self.settings.task.max_steps)
        step = Step(before, action, self.now, self._success)
        return checked_reward(self._reward, step), terminated, truncated

    def observe(self) -> NDArray[np.float32]:
        if self._observation is None:
            self._observation = self.interface.observe(self.measured)
        return self._observation.copy()

    def info(self) -> dict[str, np.ndarray]:
        now = self.now
        info = {
            "joint_positions": now.arm.position.copy(),
            "joint_velocities": now.arm.velocity.copy(),
            "ee_position": now.tool_position.copy(),
            "ee_orientation": now.tool_orientation.copy(),
            "target": now.target.copy(),
            "distance": now.distance.copy(),
            "is_success": self._success.copy(),
            "collision": now.collision.copy(),
            "dropped": now.arm.lost.copy(),
        }
        if now.goal.rotation is not None:
            info |= {"target_orientation": now.target_orientation.copy(), "angle": now.angle.copy()}
        if now.goal.velocity is not None:
            info["target_velocity"] = now.goal.velocity.copy()
        info |= {f"{name}_position": place.copy() for name, place in now.goal.bodies.items()}
        return info | dict(self.task.metrics(now))

    def _starts(self, ids: NDArray[np.intp]) -> Array:
        settings, scene, rng = self.settings.task, self.task.scene, self._rng
        joints = np.tile(self.task.start_pose, (len(ids), 1))
        if settings.start_turn:
            turned = joints[:, 0] + self.spread * rng.uniform(-settings.start_turn, settings.start_turn, len(ids))
            joints[:, 0] = np.clip(turned, scene.lower[0], scene.upper[0])
            if scene.obstacles:
                joints[~is_free(scene, joints, CLEARANCE_M)] = self.task.start_pose
        if settings.start_anywhere and (anywhere := rng.random(len(ids)) < self.spread * settings.start_anywhere).any():
            joints[anywhere] = self._anywhere.take(anywhere.sum())["joints"]
        if settings.chain and self._started:
            stay = (rng.random(len(ids)) < settings.chain) & ~self.now.collision[ids]
            joints[stay] = self.now.arm.position[ids[stay]]
        return joints

    def _given_starts(self, given: ArrayLike) -> Array:
        scene = self.task.scene
        wanted = "joints must be six angles in rad, within the joints' range"
        joints = checked_rows(given, (self.count, 6), scene.lower, scene.upper, wanted)
        for pose in joints[~is_free(scene, joints)]:
            raise ValueError(f"the arm cannot start at {pose.round(3).tolist()}: {first_contact(scene, pose)}")
        return joints

    def _update(self, arm: ArmState) -> None:
        plant = self.task.plant
        goal = self.task.goal(self.steps * plant.limits.period)
        if self._ends:
            goal = goal._replace(ends=self._ends)
        if goal.flight is not None and arm.ball:
            self.arm.throw(goal.flight)
            ball = np.where(arm.ball.touched[:, None], arm.ball.position, goal.flight[:, 0])
            goal = goal._replace(bodies={**goal.bodies, "ball": ball})
        self.arm.aim(goal.position)
        if self._has_view:
            for name, place in {"target": goal.position, **self.task.shown(goal)}.items():
                self.arm.show(name, place)
        self.now = self.measured = Situation(plant, arm, goal)
        if (seen := self.task.seen(goal, self._rng)) is not goal:
            self.measured = self.now.toward(seen)
        self.arm.heed(seen.spheres)
        if self._perturbed:  # The tool's place follows from the noisy joints, as it would on a robot.
            joint_noise, target_noise = self._perturbed.noise
            if target_noise is not None:
                self.measured = self.now.toward(seen._replace(position=goal.position + target_noise))
            if joint_noise is not None:
                self.measured = Situation(plant, arm._replace(position=arm.position + joint_noise), self.measured.goal)
        self._observation = None


def _free_starts(scene: Scene, rng: np.random.Generator, count: int) -> Rows:
    return {"joints": free_poses(scene, rng, count)}


def checked_action(action: ArrayLike, shape: tuple[int, ...]) -> Array:
    """The action, clipped to its space."""
    values = np.asarray(action, dtype=float)
    if values.shape != shape:
        raise ValueError(f"an action must have shape {shape}, not {values.shape}")
    if np.count_nonzero(np.isfinite(values)) < values.size:
        raise ValueError("an action must be finite, but this one holds NaN or infinity")
    return np.minimum(np.maximum(values, -1), 1)
