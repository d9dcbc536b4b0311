"""A task running on n arms. Both Gymnasium environments are thin layers over this."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from rl_base.settings import unknown
from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.arms.perturbed import PerturbedArm
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.envs.curriculum import Curriculum
from ur10_reach_env.envs.metrics import Metrics
from ur10_reach_env.envs.overlaps import refuse_misplaced
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.interface import Observation
from ur10_reach_env.mdp.sampler import Rows, checked_rows, with_rows
from ur10_reach_env.mdp.situation import Flags, GoalConfigurations, Ids, Situation, Step
from ur10_reach_env.mdp.task import reward_of
from ur10_reach_env.robots.geometry import quaternion_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import first_contact, is_free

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
        self.observation_space = Box(self.interface.low, self.interface.high)
        self.action_space = Box(-1, 1, (self.task.plant.actions,))
        self.steps = np.zeros(count, dtype=int)
        """Of each arm's episode so far."""
        self.at_goal = np.zeros(count, dtype=bool)
        """Whether that episode is a success if it ends now."""
        self._success = np.zeros(count, dtype=bool)
        self._peak_force = np.zeros(count)
        self._started = False
        self._configurations: Rows = {}
        self._observation: Observation | None = None
        self._history = self.interface.history_after(np.zeros((count, len(self.interface.low)), dtype=np.float32))
        self._task_rng = self._rng = np.random.default_rng()
        self.arm: Arm = make_arm(settings.arm, settings.scene, count, self.task.plant.limits.period, self.task)
        if self.arm.real and (settings.perturbations.perturbed or not settings.arm.allow_exploration):
            self.arm.close()
            if not settings.arm.allow_exploration:
                raise ValueError("only a trained policy may move a real arm, unless allow_exploration is set")
            settings.perturbations.refuse()
        if self.arm.kinematics is not self.task.plant.kinematics:  # A real arm knows its calibration.
            self.task = settings.make_task(count, self.arm.kinematics)
        self.curriculum, self._metrics, self._reward = Curriculum(self.task), Metrics(self.task), reward_of(self.task)
        self.reward_keys = [f"reward_{name}" for name in self._reward.names]
        """Under these, `info` has what each term paid in the last step."""
        self._paid = np.zeros((len(self.reward_keys), count))
        self._has_view = type(self.arm).show is not Arm.show
        perturbed = settings.perturbations.perturbed
        self._perturbed = PerturbedArm(self.arm, settings.perturbations, self.task.plant.limits) if perturbed else None
        self.arm = self._perturbed or self.arm

    def draw_from(self, rng: np.random.Generator) -> None:
        """A new generator starts anew. Targets get it to themselves, so they are the same under any other setting."""
        if rng is not self._task_rng:
            self._task_rng, self._rng, self._started = rng, rng.spawn(1)[0], False
            self.task.seed(rng)
            self.curriculum.seed(self._rng)
            if self._perturbed:
                self._perturbed.seed(rng)

    def reset(self, ids: Ids, options: Mapping[str, Any] | None = None) -> None:
        task, options, last = self.task, options or {}, self.now if self._started else None
        for key in options.keys() - set(task.reset_options):
            raise unknown("reset option", key, task.reset_options)
        if not last and len(ids) < self.count:
            raise ResetNeeded("the first reset, and one with a seed, must reset all arms")
        joints = (
            self._given_starts(options["joints"])[ids] if "joints" in options else self.curriculum.starts(ids, last)
        )
        retrying = task.settings.retry and not options
        if retrying and last:
            self.curriculum.note(ids, last, self._success)
        task.resample(ids, options)
        if "joints" in task.drawn and "joints" not in options:
            joints = task.drawn["joints"][ids]
        if retrying:
            joints = self.curriculum.with_retries(ids, joints)
        task.begin(ids, joints, self._rng)
        if len(ids) and (goals := task.configurations(ids, joints)):
            self._configurations = with_rows(self._configurations, self.count, ids, goals._asdict())
        if task.scene.touches:
            self.arm.place(ids, task.layout().rows(ids))
        self._peak_force[ids] = 0
        self.steps[ids] = self._success[ids] = self.at_goal[ids] = self._paid[:, ids] = self._history[ids] = 0
        seen = self._observation if last and len(ids) < self.count else None
        if self._has_view and "target" in task.drawn:  # A robot server gets it only with a command.
            self.arm.show("target", task.drawn["target"])
        self._present(self._situation(self.arm.reset(ids, joints)))
        self._started = True
        if "joints" in options and task.scene.objects:
            refuse_misplaced(self.now.rows(ids), np.inf)
        if seen is not None and len(ids):  # The other arms see what they saw.
            self._observation = seen.copy()
            self._observation[ids] = self.interface.checked(self.interface.observe(self.measured.rows(ids)))

    def step(self, action: Array) -> tuple[Array, Flags, Flags]:
        """Rewards, and which episodes are terminated and which truncated, for (n, joints) checked actions."""
        if not self._started:
            raise ResetNeeded("call reset() before step()")
        task, before = self.task, self.now
        if self._history.size:
            self._history = self.interface.history_after(self.observe())
        if (width := self.interface.grip(action)) is not None:
            self.arm.grip(width)
        arm = self.arm.step(self.interface.command(self.measured, action))
        if arm.touch:
            self._peak_force = np.maximum(self._peak_force, arm.touch.peak_force)
        self.steps += 1
        after = now = self._situation(arm)
        if task.memory or task.can_fail:
            task.update(before, after)
        if task.memory:  # The step is judged by the goal that it was taken for, but the memory may have moved that on.
            now = self._situation(arm, after.frames)
            now.failed = after.failed
        self.at_goal, terminated, truncated = task.judge(after, self.steps >= task.settings.max_steps)
        self._success = self.at_goal & (terminated | truncated)
        self._paid = self._reward(Step(before, action, after, self._success))
        self._metrics.add(after, self.steps)
        self._present(now)
        return self._paid.sum(axis=0), terminated, truncated

    def observe(self) -> Observation:
        if self._observation is None:
            self._observation = self.interface.checked(self.interface.observe(self.measured, self._history))
        return self._observation.copy()

    def info(self) -> dict[str, Any]:
        now = self.now
        info = {
            "joint_positions": now.arm.position,
            "joint_velocities": now.arm.velocity,
            "ee_position": now.tool_position,
            "ee_orientation": now.tool_orientation,
            "target": now.target,
            "distance": now.distance,
            "is_success": self._success,
            "collision": now.collision,
            "dropped": now.arm.lost,
        }
        if self.task.can_fail:
            info["failed"] = now.failed
        if now.goal.rotation is not None:
            info |= {"target_orientation": now.target_orientation, "angle": now.angle}
        if now.goal.velocity is not None:
            info["target_velocity"] = now.goal.velocity
        info |= {f"{name}_position": place for name, place in now.goal.bodies.items()}
        info |= zip(self.reward_keys, self._paid, strict=True)
        copied: dict[str, Any] = {key: rows.copy() for key, rows in (info | self._metrics.at(now, self.steps)).items()}
        return copied | self._of_touching() if now.arm.touch else copied

    def _of_touching(self) -> dict[str, Any]:
        now = self.now
        poses = {name: np.hstack([body.position, quaternion_of(body.rotation)]) for name, body in now.objects.items()}
        sensed = {"wrench": now.wrench, "peak_force": self._peak_force, "gripper_width": now.gripper_width}
        return {key: rows.copy() for key, rows in sensed.items()} | {"objects": poses}

    def _given_starts(self, given: ArrayLike) -> Array:
        scene = self.task.scene
        wanted = "joints must be six angles in rad, within the joints' range"
        joints = checked_rows(given, (self.count, 6), scene.lower, scene.upper, wanted)
        for pose in joints[~is_free(scene, joints)]:
            raise ValueError(f"the arm cannot start at {pose.round(3).tolist()}: {first_contact(scene, pose)}")
        return joints

    def _situation(self, arm: ArmState, frames: Array | None = None) -> Situation:
        goal = self.task.goal(self.steps * self.task.plant.limits.period)
        if self._configurations:
            goal = goal._replace(configurations=GoalConfigurations(**self._configurations))
        if goal.flight is not None and arm.ball:
            ball = np.where(arm.ball.touched[:, None], arm.ball.position, goal.flight[:, 0])
            goal = goal._replace(bodies={**goal.bodies, "ball": ball})
        return Situation(self.task.plant, arm, goal, self.task.memory, frames)

    def _present(self, now: Situation) -> None:
        """Tells the arm of the goal, and makes of the truth what its sensors give."""
        arm, goal = now.arm, now.goal
        if goal.flight is not None and arm.ball:
            self.arm.throw(goal.flight)
        self.arm.aim(goal.position)
        if self._has_view:
            for name, place in {"target": goal.position, **self.task.shown(goal)}.items():
                self.arm.show(name, place)
        seen = self.task.seen(goal, self._rng)
        self.arm.heed(seen.spheres)
        if self._perturbed and (noise := self._perturbed.target_noise) is not None:
            seen = seen._replace(position=goal.position + noise)
        self.now, self.measured, self._observation = now, now if seen is goal else now.toward(seen), None
        if self._perturbed and (noisy := self._perturbed.measured(arm)) is not arm:
            # The tool's place follows from noisy joints, as it would on a robot.
            frames = now.frames if noisy.position is arm.position else None
            self.measured = Situation(now.plant, noisy, seen, now.memory, frames)
            if arm.touch:
                self.measured.commanded.frames = now.commanded.frames


def checked_action(action: ArrayLike, shape: tuple[int, ...]) -> Array:
    """The action, clipped to its space."""
    values = np.asarray(action, dtype=float)
    if values.shape != shape:
        raise ValueError(f"an action must have shape {shape}, not {values.shape}")
    if np.count_nonzero(np.isfinite(values)) < values.size:
        raise ValueError("an action must be finite, but this one holds NaN or infinity")
    return np.minimum(np.maximum(values, -1), 1)
