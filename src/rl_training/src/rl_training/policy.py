"""The policy file, and the network that runs it on NumPy alone."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from rl_base.files import atomic_write
from rl_base.formats import check_version

FORMAT = 1
MAX_BYTES = 256_000_000
UNTHREADED_ROWS = 4
FUNCTIONS = {
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "clip": lambda x: np.clip(x, -1, 1, out=x),
}

Floats = NDArray[np.float32]
_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class Network:
    """A deterministic multilayer perceptron whose actions lie between -1 and 1."""

    layers: list[tuple[Floats, Floats]]
    """Each layer's (inputs, outputs) weights and its biases."""
    activation: str
    squash: str

    @property
    def inputs(self) -> int:
        return len(self.layers[0][0])

    @property
    def outputs(self) -> int:
        return len(self.layers[-1][1])

    def __call__(self, observation: ArrayLike) -> Floats:
        x = np.asarray(observation, dtype=np.float32)
        if x.shape[-1:] != (self.inputs,):
            raise ValueError(f"this policy observes {self.inputs} numbers, not an array of shape {x.shape}")
        if x.ndim == 1 or len(x) <= UNTHREADED_ROWS:
            return self._forward(x)
        # BLAS's idle threads spin, on the cores that the physics needs next.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self._forward(x)

    def _forward(self, x: Floats) -> Floats:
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
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def read_policy(path: Path) -> tuple[Network, dict[str, Any]]:
    damaged = ValueError(f"{path} is damaged, or is no policy file")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise damaged
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        header = dict(json.loads(str(arrays.pop("header"))))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, TypeError, ValueError):
        raise damaged from None
    check_version(path, header.get("format"), FORMAT)
    try:
        layers = [(arrays[f"weights_{index}"], arrays[f"biases_{index}"]) for index in range(len(arrays) // 2)]
        network = Network(layers, header["activation"], header["squash"])
        network(np.zeros(network.inputs))
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise damaged
        return network, dict(header["about"])
    except (IndexError, KeyError, TypeError, ValueError):
        raise damaged from None
