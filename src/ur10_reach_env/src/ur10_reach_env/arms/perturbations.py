"""How an arm can differ from the ideal one."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rl_base.settings import Range, Settings, between
from rl_training.perturbations import Per


class Perturbations(Settings):
    """How the arm differs from the ideal one. Of two values, each episode draws one between them."""

    joint_noise: float = Field(0, ge=0, le=1)
    """Standard deviation of each observed joint angle, in rad."""
    target_noise: float = Field(0, ge=0, le=1)
    """Standard deviation of each coordinate of the observed target, in m."""
    object_noise: float = Field(0, ge=0, le=1)
    """Standard deviation of each coordinate of an observed free body, in m."""
    object_angle_noise: float = Field(0, ge=0, le=1)
    """The same of its turn about each axis, in rad."""
    delay: Annotated[Range, between(0, 1)] = (0.0,)
    """Until a command takes effect, in s: a value, or the bounds between which each episode draws one."""
    speed_limit: Annotated[Range, between(0.01, 1)] = (1.0,)
    """Share of the task's joint speeds that the arm grants: a value, or bounds for each joint's draw."""
    mass_scale: Annotated[Range, between(0.25, 5)] = (1.0,)
    """Factor on the links' masses: a value, or bounds for each link's draw."""
    payload: Annotated[Range, between(0, 30)] = (0.0,)
    """Carried at the wrist, unknown to the servos, in kg: a value or bounds."""
    gain_scale: Annotated[Range, between(0.001, 10)] = (1.0,)
    """Factor on the servos' stiffness: a value, or bounds for each joint's draw."""
    random_torque: float = Field(0, ge=0, le=1)
    """Bound of a uniform torque on each joint, as a share of its effort limit."""
    torque_per: Per = "step"
    """How long a random torque lasts."""

    @property
    def perturbed(self) -> set[str]:
        """The names of those that have an effect."""
        ideal = {name: field.default for name, field in Perturbations.model_fields.items() if name != "torque_per"}
        return {name for name, value in ideal.items() if np.not_equal(getattr(self, name), value).any()}

    def refuse(self) -> None:
        """For a real arm."""
        if self.perturbed:
            ideal = (f"{name} {np.max(Perturbations.model_fields[name].default):g}" for name in sorted(self.perturbed))
            raise ValueError(f"a real arm is never perturbed: set {', '.join(ideal)}, or use a simulated arm")


OF_OBJECTS = frozenset({"object_noise", "object_angle_noise"})
PHYSICAL = frozenset({"mass_scale", "payload", "gain_scale", "random_torque"})
"""The perturbations that act inside the simulator. The others act on what goes to it and comes from it."""
