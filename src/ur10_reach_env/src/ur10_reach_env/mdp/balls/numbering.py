"""Which throw each arm gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class ThrowNumbers:
    def __init__(self, arms: int) -> None:
        self.seed = self._next = 0
        self.of_arms = np.zeros(arms, dtype=int)

    def restart(self, rng: np.random.Generator) -> None:
        """At the first throw of the generator's seed, as objects_controller does."""
        self.seed, self._next = rng.bit_generator.seed_seq.entropy, 0  # type: ignore[attr-defined]

    def resample(self, ids: NDArray[np.intp], options: Mapping[str, Any]) -> int:
        """Gives these arms the next throws, or those from the reset option `throw` on. Tells the first one's number."""
        first = options.get("throw", self._next)
        if not isinstance(first, int | np.integer) or first < 0:
            raise ValueError(f"a throw's number must be a whole number from 0, not {first}")
        self.of_arms[ids], self._next = first + np.arange(len(ids)), int(first) + len(ids)
        return int(first)
