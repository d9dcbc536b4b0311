"""Bauer's CartPole: Gymnasium's, with 200 steps, a limit of 15 degrees and the three perturbations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv
from gymnasium.vector import AutoresetMode
from pydantic import Field

from rl_base.settings import Settings
from rl_training.perturbations import (
    Per,
    Perturbation,
    domain_randomisation,
    force_injection,
    observation_noise,
    positive_normal,
    uniform,
)

MAX_STEPS = 200
VARIANTS = ("plain", "target", "double")
"""Bauer's three agents."""
CART_MASS, POLE_MASS, HALF_LENGTH, FORCE = 1.0, 0.1, 0.5, 10.0


class Perturbations(Settings):
    noise: float = Field(0, ge=0)
    """Standard deviation of the error on each of the four observations."""
    randomisation: float = Field(0, ge=0)
    """Standard deviation of both masses and of the pole's length, as a share of each."""
    force: float = Field(0, ge=0)
    """The most by which the push differs from 10 N."""
    force_per: Per = "episode"
    """How often the push is drawn."""


class CartPoles(CartPoleVectorEnv):
    """A batch that the caller resets, with `options={"reset_mask": ended}`, as `run_episodes` does."""

    state: Any  # Gymnasium declares None.

    def __init__(self, num_envs: int, perturbations: Perturbations) -> None:
        super().__init__(num_envs, MAX_STEPS)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode.DISABLED}
        self.theta_threshold_radians = np.radians(15)
        self.state = np.zeros((4, num_envs))
        bodies = positive_normal([CART_MASS, POLE_MASS, HALF_LENGTH], perturbations.randomisation)
        self._bodies = domain_randomisation(bodies, (num_envs, 3))
        self._noise = observation_noise(perturbations.noise, (num_envs, 4))
        self._noisy = perturbations.noise > 0
        self._force = force_injection(perturbations.force, (num_envs,), perturbations.force_per)
        self._start = Perturbation(uniform(self.low, self.high), (num_envs, 4), "episode")
        self._draws = (self._start, self._bodies, self._noise, self._force)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """With a seed for each cart, what happens to one does not depend on the others."""
        if seed is not None:
            parents = [np.random.default_rng(one) for one in np.atleast_1d(seed)]
            for draw in self._draws:
                draw.seed(*parents)
        ids = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        for draw in self._draws:
            draw.reset(ids)
        self.state[:, ids], self.steps[ids], self.prev_done[ids] = self._start.values[ids].T, 0, False
        self.masscart, self.masspole, self.length = self._bodies.values.T
        # Gymnasium derives these two only once. Left alone, they would hide the new masses from the motion.
        self.total_mass, self.polemass_length = self.masscart + self.masspole, self.masspole * self.length
        return (self.state.T + self._noise.values).astype(np.float32), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self.force_mag = FORCE + self._force.step()
        observation, reward, terminated, truncated, info = super().step(action)
        if self._noisy:
            observation += self._noise.step()
        return observation, reward, terminated, truncated, info
