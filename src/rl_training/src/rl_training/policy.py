"""The policy file, and the network that runs it on NumPy alone."""

import json
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from rl_base.files import ZIP_ERRORS, atomic_write, read_arrays
from rl_base.formats import check_version

FORMAT = 3
"""Version 2 is the same with fewer keys in `about`. Version 1 also has no scaling, and fewer functions."""
MAX_BYTES = 256_000_000
UNTHREADED_ROWS = 4
OTHER_KINDS = {"policy.pth": "a Stable-Baselines3 model", "data.pkl": "a torch checkpoint"}
"""By the name of an entry in the archive."""

Floats = NDArray[np.float32]
_thread_pools = cache(ThreadpoolController)


def _sigmoid(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * x)  # exp would overflow.


def _gelu(x: Floats) -> Floats:
    from scipy.special import ndtr

    return x * ndtr(x)


FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda x: np.maximum(x, 0, out=x),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
    "gelu": _gelu,
    "silu": lambda x: x * _sigmoid(x),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "softplus": lambda x: np.logaddexp(x, 0),
    "sigmoid": _sigmoid,
    "tanh": lambda x: np.tanh(x, out=x),
    "clip": lambda x: np.clip(x, -1, 1, out=x),
    "tanh_within_2": lambda x: np.tanh(np.clip(x, -2, 2)),
}


class Scaling(NamedTuple):
    """What is done to each number of an observation before the first layer."""

    mean: Floats
    scale: Floats
    limit: Floats

    def __call__(self, x: Floats) -> Floats:
        return np.clip((x - self.mean) * self.scale, -self.limit, self.limit)


@dataclass(frozen=True)
class Network:
    """A deterministic multilayer perceptron whose actions lie between -1 and 1."""

    layers: list[tuple[Floats, Floats]]
    """Each layer's (inputs, outputs) weights and its biases."""
    activation: str
    squash: str
    scaling: Scaling | None = None

    @property
    def inputs(self) -> int:
        return len(self.layers[0][0])

    @property
    def outputs(self) -> int:
        return len(self.layers[-1][1])

    @property
    def net_arch(self) -> tuple[int, ...]:
        """Widths of the hidden layers."""
        return tuple(len(biases) for _, biases in self.layers[:-1])

    def unscaled(self) -> "Network":
        """The same with its scaling in the first layer, and so without that scaling's limit."""
        if not self.scaling:
            return self
        (weights, biases), *later = self.layers
        weights = weights * self.scaling.scale[:, None]
        return replace(self, layers=[(weights, biases - self.scaling.mean @ weights), *later], scaling=None)

    def __call__(self, observation: ArrayLike) -> Floats:
        x = np.asarray(observation, dtype=np.float32)
        if x.shape[-1:] != (self.inputs,):
            raise ValueError(f"this policy observes {self.inputs} numbers, not an array of shape {x.shape}")
        if x.ndim == 1 or len(x) <= UNTHREADED_ROWS:
            return self.forward(x)
        # BLAS's idle threads spin, on the cores that the physics needs next.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self.forward(x)

    def forward(self, x: Floats) -> Floats:
        """The arithmetic alone, which can be traced."""
        if self.scaling:
            x = self.scaling(x)
        for weights, biases in self.layers[:-1]:
            x = FUNCTIONS[self.activation](x @ weights + biases)
        weights, biases = self.layers[-1]
        return FUNCTIONS[self.squash](x @ weights + biases)


def write_policy(path: Path, network: Network, about: Mapping[str, Any]) -> None:
    """`about` is whatever the environment needs to run the network, as JSON values."""
    header = {"format": FORMAT, "activation": network.activation, "squash": network.squash, "about": about}
    arrays: dict[str, Any] = {"header": json.dumps(header)}
    for index, layer in enumerate(network.layers):
        arrays[f"weights_{index}"], arrays[f"biases_{index}"] = layer
    if network.scaling:
        arrays |= {f"observation_{name}": array for name, array in network.scaling._asdict().items()}
    with atomic_write(path) as file:
        np.savez(file, **arrays)
        if file.tell() > MAX_BYTES:
            raise ValueError(f"this network does not fit in a policy file, which holds {MAX_BYTES:,} bytes at most")


def read_policy(path: Path) -> tuple[Network, dict[str, Any]]:
    damaged = ValueError(f"{path} is damaged, or is no policy file")
    try:
        arrays = read_arrays(path, MAX_BYTES)
        header = dict(json.loads(str(arrays.pop("header"))))
    except (KeyError, RecursionError, TypeError, ValueError):
        if kind := _other_kind(path):
            raise ValueError(f"{path} is {kind}, not a policy file; give a run's folder or its policy.npz") from None
        raise damaged from None
    check_version(path, header.get("format"), FORMAT)
    try:
        network = _assemble(arrays, header["activation"], header["squash"])
        _check_shapes(network)
        network(np.zeros(network.inputs))  # Its functions may be unknown.
        return network, dict(header["about"])
    except (IndexError, KeyError, TypeError, ValueError):
        raise damaged from None


def _assemble(arrays: dict[str, np.ndarray], activation: str, squash: str) -> Network:
    if not all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("not all are finite numbers")
    scaling = None
    if any(name.startswith("observation_") for name in arrays):
        scaling = Scaling(*(arrays.pop(f"observation_{name}") for name in Scaling._fields))
    layers = [(arrays[f"weights_{index}"], arrays[f"biases_{index}"]) for index in range((len(arrays) + 1) // 2)]
    return Network(layers, activation, squash, scaling)


def _check_shapes(network: Network) -> None:
    """Before anything is computed: an empty array may claim any length, and arrays that do not fit may broadcast."""
    widths = network.inputs, *network.net_arch, network.outputs
    layers = [(weights.shape, biases.shape) for weights, biases in network.layers]
    if 0 in widths or layers != [(shape, shape[1:]) for shape in pairwise(widths)]:
        raise ValueError("the layers do not fit one another")
    if any(each.shape not in ((), (1,), widths[:1]) for each in network.scaling or ()):
        raise ValueError("the scaling does not fit the first layer")


def _other_kind(path: Path) -> str | None:
    """For the files that lie beside a policy, and are taken for one."""
    with suppress(OSError, *ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if kind := OTHER_KINDS.get(name.rpartition("/")[2]):
                return kind
    return None
