"""A term is a named function. Its keyword-only arguments that default to a number are its parameters.

The setting `parameters` changes them by the term's name, and a policy file stores them all.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.settings import Parameters
from ur10_reach_env.mdp.situation import Situation, Step
from ur10_reach_env.robots.joints import Array

RewardTerms = dict[Callable[[Step], Array], float]
"""Each with its weight."""
Bounds = tuple | Callable[[Plant], tuple]


@dataclass(frozen=True)
class Term:
    """Of an observation."""

    name: str
    unit: str
    observe: Callable[..., Array]
    bounds: Bounds | None = None
    """Its lowest and highest values, if not ±5. What lies beyond is clipped."""

    def __post_init__(self) -> None:
        vars(self)["__module__"] = self.observe.__module__

    def __reduce__(self) -> str:
        """It has taken its function's place in the module, so it is pickled by name, as a function is."""
        return self.observe.__qualname__


def term(unit: str, bounds: Bounds | None = None) -> Callable[[Callable[[Situation], Array]], Term]:
    """Makes an observation term of a function, under the function's name.

    `bounds` are its lowest and its highest values, where they are not ±5, or a function of the `Plant` that gives them.
    """
    return lambda observe: Term(observe.__name__, unit, observe, bounds)


def is_ours(code: object) -> bool:
    """Whether a term or a task is not the user's."""
    return getattr(code, "__module__", "").startswith("ur10_reach_env.")


def arguments(function: Callable, given: Mapping[str, float]) -> dict[str, float]:
    """Its parameters, with those that are given in place of their defaults."""
    defaults = getattr(function, "__kwdefaults__", None) or {}
    return {name: given.get(name, value) for name, value in defaults.items() if type(value) in (int, float)}


class Reward:
    """A weighted sum of terms. A term's weight counts as its parameter `weight`."""

    def __init__(self, terms: RewardTerms, given: Parameters) -> None:
        self.names = [getattr(getattr(function, "func", function), "__name__", "own").strip("<>") for function in terms]
        if twice := [name for name in self.names if self.names.count(name) > 1]:
            raise ValueError(f"two reward terms are called '{twice[0]}': define each under a name of its own")
        own = [given.get(name, {}) for name in self.names]
        self._terms = [(function, arguments(function, each)) for function, each in zip(terms, own, strict=True)]
        self._weights = np.array([[each.get("weight", usual)] for usual, each in zip(terms.values(), own, strict=True)])

    @property
    def parameters(self) -> Parameters:
        rows = zip(self.names, self._weights.ravel().tolist(), self._terms, strict=True)
        return {name: {"weight": weight} | own for name, weight, (_, own) in rows}

    def __call__(self, step: Step) -> Array:
        """What each of its k terms pays, (k, n)."""
        values = np.empty((len(self.names), len(step.success)))
        for index, (function, parameters) in enumerate(self._terms):
            paid = np.asarray(function(step, **parameters))
            if paid.shape != step.success.shape:
                raise self._refusal(index, f": shape {step.success.shape}, not {paid.shape}")
            values[index] = paid
        if np.count_nonzero(finite := np.isfinite(values)) < values.size:
            raise self._refusal(finite.all(axis=1).argmin(), ", not NaN or infinity")
        return values * self._weights

    def _refusal(self, index: int | np.integer, cause: str) -> ValueError:
        return ValueError(f"the reward term '{self.names[index]}' must give one finite number for each arm{cause}")
