"""How torch is to compute large float32 matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

FOR_ONEDNN, LARGE = 2**21, 2**23
"""Multiplications from which a product gains more by the means below than it spends on them."""
THREADS = min(torch.get_num_threads(), 2)
"""As torch starts up, so OMP_NUM_THREADS has a say."""


@contextmanager
def quick_products(multiplications: int) -> Iterator[None]:
    """Large ones get a second thread, and go to oneDNN on AMD processors, where torch's MKL leaves AVX-512 unused.

    Allowing bfloat16 is torch's one switch for that. oneDNN takes up the offer only with AMX, and else computes in
    float32.
    """
    has, matmul = torch.cpu.get_capabilities().get, torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    threads, precision = torch.get_num_threads(), matmul.fp32_precision
    if multiplications >= LARGE:
        torch.set_num_threads(THREADS)
    if multiplications >= FOR_ONEDNN and has("sse4a") and has("avx512_bf16") and not has("amx_bf16"):
        matmul.fp32_precision = "bf16"
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        matmul.fp32_precision = precision
