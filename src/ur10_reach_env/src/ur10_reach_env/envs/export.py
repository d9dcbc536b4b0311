"""A policy's whole control cycle as one ONNX file, traced from the code that trains and runs it."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from rl_base.files import atomic_write
from rl_training.tracing import Graph
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.envs.checks import ARMS, checked_task, first_moment
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.interface import Interface
from ur10_reach_env.mdp.observations import target_motion
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.situation import Flags, Goal, Situation
from ur10_reach_env.robots.geometry import length, quaternion_of, rotation_of
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Limits, Reference

FORMAT = 1
MEANINGS = {
    "joint_positions": "As measured, in rad, in the order of joint_names.",
    "joint_velocities": "As measured, in rad/s.",
    "reference_positions": "The last cycle's next_positions, in rad. At the start, the joint positions.",
    "reference_velocities": "The last cycle's next_velocities, in rad/s. At the start, zeros.",
    "target": "Of the tip, as x, y, z in base_link, in m.",
    "target_orientation": "Of tool0 in base_link, as a unit quaternion x, y, z, w.",
    "target_velocity": "In base_link, in m/s. Zeros for a target that stands.",
    "history": "The last cycle's next_history. At the start, zeros.",
    "next_history": "The observations that the next cycle is to see beside its own.",
    "next_positions": "Where the joints are to be one cycle on, in rad.",
    "next_velocities": "How fast they are to turn then, in rad/s.",
}
OUTPUTS = ("next_positions", "next_velocities", "next_history")
OPTIONAL = ("target_orientation", "target_velocity")
LARGEST_INPUT = 100
UNIT_TOLERANCE = 0.01
PURPOSE = "One control cycle of a policy, in SI units, with its observation and scaling."
BRAKES = f"It brakes while an input is NaN or beyond ±{LARGEST_INPUT}, or the quaternion is not of unit length."
NO_GUARD = "No guard comes with it: it limits each joint's speed, acceleration and range, and checks for no collision."
TOLERANCE_RAD_S = 1e-3

Inputs = Mapping[str, Any]


def export_policy(policy: Policy, path: str | Path, **overrides: Any) -> onnx.ModelProto:
    """Writes the ONNX file. `overrides` are settings in place of the policy's own, such as a calibration or a rate."""
    settings = EnvSettings.parse(policy.env_settings(**overrides))
    task, interface = checked_task(settings.kind, settings.task, settings.scene, ARMS)
    example = first_moment(task)
    if more := [*_other_inputs(example.goal), *(f"the memory {name}" for name in task.memory)]:
        raise ValueError(
            f"the task {settings.name} cannot be exported: an export's inputs are the joints and the target, and this "
            f"task also has {', '.join(more)}"
        )
    cycle, samples = partial(_cycle, policy, task.plant, interface), _samples(example, interface)
    graph = Graph()
    inputs = {name: graph.input(name, rows.shape[1], MEANINGS[name]) for name, rows in samples.items()}
    try:
        following: Any = cycle(inputs)
    except (AttributeError, TypeError) as error:
        raise ValueError(f"the observation of {settings.name} cannot be exported: {error}") from error
    unused = set(OPTIONAL) - graph.needs(following)
    following = _or_braking(following, task.plant.limits, {name: inputs[name] for name in inputs if name not in unused})
    outputs = {name: (value, MEANINGS[name]) for name, value in zip(OUTPUTS, following, strict=False)}
    model = graph.model(settings.name, outputs)
    model.producer_name, model.producer_version = "ur10-rl", version("ur10-rl")
    model.doc_string = f"{PURPOSE} {BRAKES} {NO_GUARD}"
    onnx.helper.set_model_props(model, _metadata(settings, task.plant, task.start_pose))
    content = model.SerializeToString()
    _check(content, cycle, samples)
    with atomic_write(Path(path)) as file:
        file.write(content)
    return model


def _other_inputs(goal: Goal) -> list[str]:
    beyond = {name: part for name, part in goal._asdict().items() if name not in ("position", "rotation", "velocity")}
    named = [part if isinstance(part, Mapping) else [name] for name, part in beyond.items() if part is not None]
    return [name for names in named for name in names]


def _cycle(policy: Policy, plant: Plant, interface: Interface, inputs: Inputs) -> list[np.ndarray]:
    """The `OUTPUTS`, of which a policy without a history lacks the last."""
    reference, calm = Reference(inputs["reference_positions"], inputs["reference_velocities"]), np.zeros(1, dtype=bool)
    arm = ArmState(inputs["joint_positions"], inputs["joint_velocities"], reference, calm, calm)
    rotation = rotation_of(inputs["target_orientation"]) if "target_orientation" in inputs else None
    now = Situation(plant, arm, Goal(inputs["target"], rotation, inputs.get("target_velocity")))
    observation = interface.observe(now, inputs.get("history"))
    command = interface.command(now, policy.network.forward(observation).astype(np.float64))
    return [*command, interface.history_after(observation)] if "history" in inputs else [*command]


def _or_braking(following: list[Array], limits: Limits, inputs: Inputs) -> list[Array]:
    """A file cannot raise an error, so an arm whose inputs make no sense brakes."""
    sound = _plausible(np.concatenate([*inputs.values(), *following], axis=1)).min(axis=1, keepdims=True) > 0
    if "target_orientation" in inputs:
        sound &= np.abs(length(inputs["target_orientation"])[:, None] - 1) <= UNIT_TOLERANCE
    position = _first_plausible(inputs["reference_positions"], inputs["joint_positions"], otherwise=np.nan)
    velocity = _first_plausible(inputs["reference_velocities"], inputs["joint_velocities"], otherwise=0)
    braking = limits.advance(Reference(position, velocity), np.zeros(6))
    otherwise: list[Any] = [braking.position, np.where(_plausible(position), braking.velocity, 0), 0]
    return [np.where(sound, *pair) for pair in zip(following, otherwise, strict=False)]


def _plausible(values: Array) -> Flags:
    """NaN is not, as it fails every comparison."""
    return np.abs(values) <= LARGEST_INPUT


def _first_plausible(first: Array, second: Array, otherwise: float) -> Array:
    return np.where(_plausible(first), first, np.where(_plausible(second), second, otherwise))


def inputs_of(now: Situation) -> dict[str, np.ndarray]:
    """What an export takes for this situation."""
    arm, goal = now.arm, now.goal
    return {
        "joint_positions": arm.position,
        "joint_velocities": arm.velocity,
        "reference_positions": arm.reference.position,
        "reference_velocities": arm.reference.velocity,
        "target": goal.position,
        **({} if goal.rotation is None else {"target_orientation": quaternion_of(goal.rotation)}),
        "target_velocity": goal.position * 0 if goal.velocity is None else goal.velocity,
    }


def _samples(example: Situation, interface: Interface) -> dict[str, np.ndarray]:
    """Of each input that the task can give: arms on the move near their start, with targets of the task's."""
    rng, speed = np.random.default_rng(0), example.plant.limits.speed
    joints, velocities = example.arm.position + rng.normal(0, 0.2, (ARMS, 6)), rng.uniform(-speed, speed, (ARMS, 6))
    reference = Reference(joints + velocities * 0.01, velocities)
    arm = example.arm._replace(position=joints, velocity=velocities * 0.9, reference=reference)
    samples = inputs_of(Situation(example.plant, arm, example.goal._replace(velocity=rng.normal(0, 0.1, (ARMS, 3)))))
    if example.goal.velocity is None and target_motion not in interface.terms:
        del samples["target_velocity"]
    if interface.steps > 1:  # Some arms are at their start.
        samples["history"] = interface.history_after(interface.observe(example)) * (np.arange(ARMS) % 2)[:, None]
    return samples


def _check(content: bytes, cycle: Callable[[Inputs], list[Array]], samples: Inputs) -> None:
    """A user's term may hold what a trace takes for a constant, such as noise or a memory."""
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    found = session.run(None, {port.name: samples[port.name].astype(np.float32) for port in session.get_inputs()})
    if not np.allclose(np.hstack(found), np.hstack(cycle(samples)), rtol=0, atol=TOLERANCE_RAD_S):
        raise ValueError("the export does not act as the policy does: its observation must depend on its inputs alone")


def _metadata(settings: EnvSettings, plant: Plant, start_pose: Array) -> dict[str, str]:
    lists: dict[str, Any] = {
        "joint_names": JOINTS,
        "tip": plant.tip,
        "start_pose": start_pose,
        "lower_limits": plant.limits.lower,
        "upper_limits": plant.limits.upper,
        "speed_limits": plant.limits.speed,
    }
    return {
        "format": str(FORMAT),
        "task": settings.name,
        "robot": settings.cell.robot,
        "action_cycle_rate": f"{settings.task.action_cycle_rate:.12g}",
        "max_acceleration": f"{plant.limits.acceleration:.12g}",
        "mounting_height": f"{plant.scene.mounting_height:.12g}",
        **{name: ",".join(map(str, values)) for name, values in lists.items()},
    }
