"""What can be set about any task. A task with settings of its own extends these."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, model_validator

from rl_base.settings import Settings

PresetName = Literal["default", "published"]
WITHOUT_THRESHOLD = "log-no-threshold"
"""Under this reward no episode ends by reaching its target."""
COLLISION_COST = 10
TWISTS = {"twist": 6, "upright-twist": 4, "planar-twist": 2}
"""The actions that are a twist of the tool, with their sizes."""
INTERFACE = {"preset", "observation", "history", "parameters", "target_frame"}
INTERFACE |= {"action", "slow_radius", "driven_joints", "aim"}
"""The settings that decide what a network's inputs and outputs mean."""

Parameters = dict[str, dict[str, int | float]]
_Radius = Annotated[float, Field(gt=0, le=2)]


def code_name(value: Any) -> str:
    """What stands in a file for a function or a class."""
    return value if isinstance(value, str) else f"{value.__module__}:{getattr(value, '__qualname__', '?')}"


def is_own(reward: object) -> bool:
    """Whether a `reward` setting is the user's code."""
    return ":" in reward if isinstance(reward, str) else reward is not None


def overlaid(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each over those before it, key by key, and so also the dicts inside them."""
    result: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in layer.items()):
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = overlaid(result[key], value) if both else value
    return result


class TaskSettings(Settings):
    """What a policy is trained for. Its file holds them. What is not given comes from the task and the preset."""

    task: Annotated[str | type, PlainSerializer(code_name)]
    """reach, reach-eval, pose, avoid, catch, cup, push, pick, stack, or your own as FILE.py or module:Class."""
    preset: PresetName = "default"
    """Observation, action, reward and learner: ours, or as Pereira published them."""
    action_cycle_rate: float = Field(ge=1, le=500)
    """Actions a second."""
    speed_scale: float = Field(gt=0, le=1)
    """Share of the joints' full speed."""
    max_acceleration: float = Field(14, gt=0, le=100)
    """Of each joint, in rad/s²."""
    threshold: float = Field(0.1, gt=0, le=1)
    """An episode succeeds with the tool this near the target, in m."""
    max_steps: int = Field(ge=1, le=100_000)
    """An episode times out after this many actions."""
    hold: bool = False
    """Run each episode to its last step. Success is then ending inside the threshold."""
    chain: float = Field(0, ge=0, le=1)
    """Share of the episodes that start where the last one ended, unless that was in a collision."""
    start_turn: float = Field(0, ge=0, le=6)
    """The other episodes start with the base turned by up to this much from the start pose, in rad."""
    start_anywhere: float = Field(0, ge=0, le=1)
    """Share of those that start in any free pose within the joints' range instead."""
    retry: float = Field(0, ge=0, le=1)
    """Share of the episodes that repeat one that failed. It is for training, as it biases a success rate."""
    observation: tuple[str, ...] | None = Field(None, min_length=1, max_length=64)
    """The names of the terms that the policy sees."""
    history: int = Field(1, ge=1, le=32)
    """The policy sees this many steps, the latest among them."""
    parameters: Parameters = {}
    """Of observation and reward terms, by name, as in '{unrest: {weight: -0.03}, boxes: {felt: 0.2}}'."""
    action: Literal["speeds", "velocities", "goals", "speeds-1", "twist", "upright-twist", "planar-twist"] = "speeds"
    """Joint speeds that shrink near the target or do not, Pereira's joint goals, as in version 1, or a tool's twist."""
    slow_radius: tuple[_Radius, _Radius, _Radius, _Radius, _Radius, _Radius] = (0.1, 0.1, 0.1, 0.1, 0.1, 0.1)
    """Nearer than this to the target, each joint's allowed speed shrinks in proportion, in m for a UR10."""
    driven_joints: int | None = Field(None, ge=5, le=6)
    """How many joints the policy drives, in place of the task's number."""
    aim: Literal["tip", "tool0"] = "tip"
    """What is brought to the target: the tool's tip, or the flange."""
    target_frame: Literal["end-effector", "base"] = "end-effector"
    """The frame in which the published preset observes its target."""
    reward: Annotated[str | Callable[..., Any] | None, PlainSerializer(lambda f: f and code_name(f))] = None
    """In place of the task's: approach, progress, normal, joint, log, log-no-threshold, joint-log, module:function."""
    collision_cost: float = Field(COLLISION_COST, ge=0)
    """What a collision or a failure costs, in every reward but Pereira's."""
    joint_penalty: float = Field(1, ge=0)
    """The coefficient in the joint and joint-log rewards."""
    log_coefficient: float = Field(1, gt=0)
    """The coefficient in the log rewards."""

    @model_validator(mode="after")
    def _frame_takes_effect(self) -> Self:
        if self.preset == "default" and self.target_frame == "base":
            raise ValueError("target_frame 'base' needs the published preset")
        return self

    @property
    def held(self) -> bool:
        """Whether episodes run to their last step."""
        return self.hold or self.reward == WITHOUT_THRESHOLD
