"""Says why a live tracker's ball moves no arm: its unit, its up axis or its clock."""

from collections import deque

import numpy as np

from ball_trajectory.conventions import Convention
from ball_trajectory.finding import falls_steadily
from ball_trajectory.flight import Flight
from ball_trajectory.free_fall import MIN_WINDOW_SAMPLES

_WINDOW_S = 0.25  # No hand moves like a falling ball for so long.
_CHECK_PERIOD_S = 0.05
_KEPT_SAMPLES = 500
_MAX_CLOCK_ERROR_S = 0.3
_CLOCK_SAMPLES = 20


class TrackerCheck:
    def __init__(self) -> None:
        self.convention = ""
        """What the latest fall showed to be wrong; empty if nothing."""
        self.clock = ""
        """What is wrong with the stamps; empty if nothing."""
        self._recent: deque[np.ndarray] = deque(maxlen=_KEPT_SAMPLES)
        self._checked_at = -np.inf
        self._lags: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._told_lag = 0.0

    def see_stamp(self, stamp: float, now: float) -> None:
        self._lags.append(now - stamp)
        lag = min(self._lags, key=abs)  # A busy machine delays some samples, but not all.
        if abs(lag) < _MAX_CLOCK_ERROR_S:
            self.clock, self._told_lag = "", 0.0
        elif len(self._lags) == _CLOCK_SAMPLES and abs(lag - self._told_lag) > _MAX_CLOCK_ERROR_S / 2:
            side = "behind" if lag > 0 else "ahead of"
            self.clock = f"the tracker's clock is {abs(lag):.1f} s {side} ROS time; synchronise it, or stamp on arrival"
            self._told_lag = lag

    def see_position(self, time: float, position: np.ndarray) -> None:
        if self._recent and abs(time - self._recent[-1][0]) > _WINDOW_S / 2:
            self._recent.clear()
        if not np.abs(position).max() < 1e30 or (self._recent and time <= self._recent[-1][0]):
            return
        self._recent.append(np.array([time, *position]))
        if time - self._recent[0][0] < _WINDOW_S or abs(time - self._checked_at) < _CHECK_PERIOD_S:
            return
        self._checked_at = time
        while self._recent[1][0] <= time - _WINDOW_S:
            self._recent.popleft()
        if len(samples := np.array(self._recent)) >= MIN_WINDOW_SAMPLES:
            self._judge(Flight("", samples[:, 0], samples[:, 1:]))

    def _judge(self, window: Flight) -> None:
        standard, arc = Convention(), window.arcs()
        if standard.falls(arc):
            self.convention = ""
            return
        shown = standard.corrected(arc)
        if shown != standard and falls_steadily(shown.to_standard(window)):
            causes = " and ".join(shown.differences(standard).values())
            self.convention = f"the ball falls as if {causes}; the tracker must send metres, with z up"
