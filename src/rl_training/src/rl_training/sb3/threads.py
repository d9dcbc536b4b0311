"""A training's second thread."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

THREADS = min(torch.get_num_threads(), 2)
"""As torch starts up, so OMP_NUM_THREADS has a say."""
LARGE = 2**23
"""Multiplications from which a matrix product gains more by a second thread than it spends on it."""


@contextmanager
def threads_for(multiplications: int) -> Iterator[None]:
    before = torch.get_num_threads()
    if multiplications >= LARGE:
        torch.set_num_threads(THREADS)
    try:
        yield
    finally:
        torch.set_num_threads(before)
