"""The three ways to perturb a simulation, for any batch of environments, in training and in evaluation alike.

A `shape` is (environments, ...), and a level is one number or broadcasts over the axes after the first.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

Per = Literal["episode", "step"]
Shape = tuple[int, ...]
Distribution = Callable[[Generator, Shape], np.ndarray]


def uniform(low: ArrayLike, high: ArrayLike) -> Distribution:
    return partial(_uniform, np.asarray(low), np.subtract(high, low))  # Unlike a lambda, it can be pickled.


def _uniform(start: np.ndarray, width: np.ndarray, rng: Generator, shape: Shape) -> np.ndarray:
    return start + width * rng.random(shape)


def _normal(std: ArrayLike, rng: Generator, shape: Shape) -> np.ndarray:
    return np.multiply(std, rng.standard_normal(shape))


def positive_normal(mean: ArrayLike, relative_std: ArrayLike) -> Distribution:
    """For masses and lengths. What is not positive is drawn again, as clipping would pile draws up at the bound."""

    def draw(rng: Generator, shape: Shape) -> np.ndarray:
        factors = np.zeros(shape)
        while (again := factors <= 0).any():
            factors[again] = 1 + _normal(relative_std, rng, shape)[again]
        return np.multiply(mean, factors)

    return draw


class Perturbation:
    """Random `values`, a row for each environment, which last for an episode or for a step."""

    def __init__(self, distribution: Distribution, shape: Shape, per: Per) -> None:
        self.values = np.zeros(shape)
        self._distribution, self._per = distribution, per
        self._rngs = [np.random.default_rng()]

    def seed(self, *parents: Generator) -> None:
        """From one generator for the batch, or one for each row, which makes a row independent of the others.

        The draws come from streams of their own, so the parents' episodes are the same at every level.
        """
        self._rngs = [parent.spawn(1)[0] for parent in parents]

    def reset(self, ids: np.ndarray) -> np.ndarray:
        """Draws for the environments with these indices, which start an episode, and returns their rows."""
        if len(self._rngs) == 1:
            self.values[ids] = self._distribution(self._rngs[0], (len(ids), *self.values.shape[1:]))
        else:
            for row in ids:
                self.values[row] = self._distribution(self._rngs[row], self.values.shape[1:])
        return self.values[ids]

    def step(self) -> np.ndarray:
        """All rows, for the next step."""
        return self.reset(np.arange(len(self.values))) if self._per == "step" else self.values.copy()


def observation_noise(std: ArrayLike, shape: Shape) -> Perturbation:
    """Normal errors to add to what is measured, new at each step."""
    return Perturbation(partial(_normal, std), shape, "step")


def domain_randomisation(distribution: Distribution, shape: Shape) -> Perturbation:
    """Physical parameters, new in each episode."""
    return Perturbation(distribution, shape, "episode")


def force_injection(bound: ArrayLike, shape: Shape, per: Per = "step") -> Perturbation:
    """Forces or torques to add, uniform between -bound and bound."""
    return Perturbation(uniform(np.negative(bound), bound), shape, per)
