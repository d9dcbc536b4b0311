"""Recovers the evenly spaced times of a camera's frames from stamps that were given on arrival."""

import numpy as np

_CLEARLY_BETTER = 0.35


def frame_times(stamps: np.ndarray, lateness: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Better times (count, T), and the standard error (count,) of their scale; the stamps and 0 without a frame rate.

    `lateness` is how late each stamp looks from its sample's place on the path. That is exact enough between
    neighbours to count the frames, also dropped ones. A line through the stamps then gives each frame's time.
    """
    apparent = stamps - lateness
    steps, counted = np.diff(apparent), (trust[:, 1:] > 0) & (trust[:, :-1] > 0)
    period = np.sort(np.where(counted, steps, np.inf))[np.arange(len(steps)), counted.sum(axis=1) // 2]
    frames = np.zeros_like(stamps)
    frames[:, 1:] = np.rint(steps * counted / np.maximum(period, 1e-4)[:, None]).cumsum(axis=1)

    total = trust.sum(axis=1) + 1e-9
    frames -= (np.vecdot(frames, trust) / total)[:, None]
    squares = np.vecdot(frames**2, trust) + 1e-9
    period = np.vecdot(frames * stamps, trust) / squares
    regular = (np.vecdot(stamps, trust) / total)[:, None] + period[:, None] * frames
    found = np.vecdot((apparent - regular) ** 2, trust) < _CLEARLY_BETTER * np.vecdot(lateness**2, trust)
    scale_error = np.sqrt(np.vecdot((stamps - regular) ** 2, trust) / total / squares) / np.maximum(period, 1e-4)
    return np.where(found[:, None], regular, stamps), found * scale_error
