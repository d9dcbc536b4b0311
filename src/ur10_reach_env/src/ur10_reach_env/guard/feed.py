"""The spheres that other nodes tell of, and whether they can be relied on."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ur10_reach_env.guard.track import Track
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.distances import MAX_SPHERES, VELOCITY_WINDOW_S, Spheres

STALE_S = 0.5
STALE = f"stale: none came for over {STALE_S} s"
DISTRUST_S = 0.2
"""A good message makes up for a bad one, or for a silence, only after this long. So neither goes unnoticed."""
MAX_RADIUS_M, MAX_DISTANCE_M = 5, 1000


class Sighting(NamedTuple):
    key: Hashable
    stamp: float
    position: Array
    radius: float


class _Sender(NamedTuple):
    heard: float
    complaint: str = ""
    since: float = -math.inf


class _Sphere(NamedTuple):
    sender: str
    radius: float
    track: Track


class Feed:
    """A sender has to go on sending, if only empty lists. A sphere that it no longer lists lasts for STALE_S."""

    def __init__(self, required: bool = False) -> None:
        """`required` tells whether it is a problem that nobody sends at all."""
        self._required = required
        self._senders: dict[str, _Sender] = {}
        self._spheres: dict[Hashable, _Sphere] = {}

    def problem(self, now: float) -> str:
        for name, (heard, complaint, _) in self._senders.items():
            if complaint:
                return f"the obstacles of {name} are {complaint}"
            if abs(now - heard) > STALE_S:
                return f"the obstacles of {name} are {STALE}"
        if self._required and not self._senders:
            return "no obstacles have come: publish them, or an empty list while there are none"
        return ""

    def spheres(self, time: float) -> Spheres | None:
        """For one arm, carried forward to that time."""
        if not self._spheres:
            return None
        rows = [
            (*each.track.latest.at(time), *each.track.latest.velocity, each.radius) for each in self._spheres.values()
        ]
        table = np.array([rows])
        return Spheres(table[..., :3], table[..., 3:6], table[..., 6])

    def take(self, sender: str, now: float, sightings: Sequence[Sighting]) -> None:
        """One message. Raises a ValueError, and changes no sphere, if any of them cannot be trusted."""
        for each in sightings:
            _check(each, now)
        if sender not in self._senders:  # It may be a silent one that was started anew.
            self.forget_the_silent(now)
        listed = {each.key for each in sightings}
        for key, (owner, _, track) in list(self._spheres.items()):
            if owner == sender and key not in listed and abs(now - track.latest.time) > STALE_S:
                del self._spheres[key]
        if len(listed) < len(sightings):
            raise ValueError("two of them have the same ns and id")
        if (count := len(listed | self._spheres.keys())) > MAX_SPHERES:
            raise ValueError(f"there are {count}, and {MAX_SPHERES} at most are taken")
        for key, stamp, position, radius in sightings:
            track = self._spheres[key].track if key in self._spheres else Track(VELOCITY_WINDOW_S)
            track.add(stamp, position)
            self._spheres[key] = _Sphere(sender, radius, track)
        before = self._senders.get(sender, _Sender(now))
        if abs(now - before.heard) > STALE_S:
            before = _Sender(now, STALE, now)
        self._senders[sender] = before._replace(heard=now) if abs(now - before.since) < DISTRUST_S else _Sender(now)

    def refuse(self, sender: str, now: float, complaint: str) -> None:
        self._senders[sender] = _Sender(now, f"refused: {complaint}", now)

    def delete(self, key: Hashable) -> None:
        self._spheres.pop(key, None)

    def delete_all(self, sender: str, but: set[Hashable]) -> None:
        """Those that its message lists again keep their velocities."""
        self._spheres = {key: each for key, each in self._spheres.items() if each.sender != sender or key in but}

    def forget_the_silent(self, now: float) -> None:
        self._senders = {name: each for name, each in self._senders.items() if abs(now - each.heard) <= STALE_S}
        self._spheres = {key: each for key, each in self._spheres.items() if each.sender in self._senders}


def _check(sighting: Sighting, now: float) -> None:
    key, stamp, position, radius = sighting
    if not math.isfinite(radius + position.sum()):
        raise ValueError(f"{key} is not finite: it holds NaN or infinity")
    if not (0 < radius <= MAX_RADIUS_M and math.hypot(*position) <= MAX_DISTANCE_M):
        raise ValueError(f"{key} needs a radius above 0 and up to {MAX_RADIUS_M} m, and a place in metres")
    if abs(now - stamp) > STALE_S:
        raise ValueError(f"the stamp of {key} is {abs(now - stamp):.1f} s {'old' if stamp < now else 'ahead'}")
