"""Tells a peer that has fallen silent from a process of ours that has not run for a while."""

LOOKS = 6
JITTER_S = 0.02


class Watchdog:
    """After a stall all news is old, but grows younger as the backlog is read. A silent peer's never does."""

    def __init__(self, usual_s: float, limit_s: float) -> None:
        self._usual, self._limit = usual_s, limit_s
        self._age, self._looks = 0.0, 0

    def has_expired(self, age: float) -> bool:
        """Takes one look at the age of the latest news."""
        self._looks = self._looks + 1 if age > max(self._usual, self._age - JITTER_S) else 0
        self._age = age
        return age > self._limit and self._looks >= LOOKS
