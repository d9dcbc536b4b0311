"""The spheres that other nodes tell of, and whether they can be relied on."""

import math
from collections.abc import Collection, Hashable, Sequence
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
    lifetime: float = math.inf
    locked: bool = False
    """Whether it goes on moving with a frame of its own. Then only a new sighting tells where it is."""


class _Sender(NamedTuple):
    heard: float
    complaint: str = ""
    since: float = -math.inf


class _Sphere(NamedTuple):
    seen: Sighting
    track: Track
    shown: bool = True
    """False once it is replaced or deleted in RViz, which does not tell senders apart."""

    def is_stale(self, time: float) -> bool:
        return abs(time - self.seen.stamp) > STALE_S

    def has_ended(self, time: float) -> bool:
        return self.is_stale(time) and abs(time - self.seen.stamp) > self.seen.lifetime

    def at(self, time: float) -> tuple[float, ...]:
        """Its position, velocity and radius. One that is no longer listed stands where it was."""
        if self.is_stale(time):
            return (*self.seen.position, 0, 0, 0, self.seen.radius)
        return (*self.track.latest.at(time), *self.track.latest.velocity, self.seen.radius)


class Feed:
    """A sender has to go on sending, if only empty lists. Its spheres last as in RViz, but no other can end them."""

    def __init__(self, required: bool = False) -> None:
        """`required` tells whether it is a problem that nobody sends at all."""
        self._required = required
        self._senders: dict[str, _Sender] = {}
        self._spheres: dict[tuple[str, Hashable], _Sphere] = {}

    def problem(self, now: float) -> str:
        for name, (heard, complaint, _) in self._senders.items():
            if complaint:
                return f"the obstacles of {name} are {complaint}"
            if abs(now - heard) > STALE_S:
                return f"the obstacles of {name} are {STALE}"
        for (name, key), sphere in self._spheres.items():
            if sphere.seen.locked and sphere.is_stale(now) and not sphere.has_ended(now):
                return f"the obstacles of {name} are stale: {key} is frame_locked, so list it each time, or delete it"
        if self._required and not self._senders:
            return "no obstacles have come: publish them, or an empty list while there are none"
        return ""

    def spheres(self, time: float) -> Spheres | None:
        """For one arm, carried forward to that time."""
        if not (rows := [sphere.at(time) for sphere in self._spheres.values() if not sphere.has_ended(time)]):
            return None
        table = np.array([rows])
        return Spheres(table[..., :3], table[..., 3:6], table[..., 6])

    def take(self, sender: str, now: float, sightings: Sequence[Sighting]) -> None:
        """One message. Raises a ValueError, and moves no sphere, if any of them cannot be trusted."""
        for each in sightings:
            _check(each, now)
        if sender not in self._senders:  # It may be a silent one that was started anew.
            self._excuse_the_silent(now)
        self._spheres = {key: sphere for key, sphere in self._spheres.items() if not sphere.has_ended(now)}
        listed = {(sender, each.key) for each in sightings}
        if len(listed) < len(sightings):
            raise ValueError("two of them have the same ns and id")
        self._hide({each.key for each in sightings})
        if (count := len(listed | self._spheres.keys())) > MAX_SPHERES:
            kept = "; one whose lifetime is 0 counts until it is deleted" if len(listed) <= MAX_SPHERES else ""
            raise ValueError(f"there are {count}, and {MAX_SPHERES} at most are taken{kept}")
        for each in sightings:
            known = self._spheres.get((sender, each.key))
            track = known.track if known else Track(VELOCITY_WINDOW_S)
            track.add(each.stamp, each.position)
            self._spheres[sender, each.key] = _Sphere(each, track)
        before = self._senders.get(sender, _Sender(now))
        if abs(now - before.heard) > STALE_S:
            before = _Sender(now, STALE, now)
        self._senders[sender] = before._replace(heard=now) if abs(now - before.since) < DISTRUST_S else _Sender(now)

    def refuse(self, sender: str, now: float, complaint: str) -> None:
        self._senders[sender] = _Sender(now, f"refused: {complaint}", now)

    def delete(self, sender: str, keys: Collection[Hashable]) -> None:
        for key in keys:
            self._spheres.pop((sender, key), None)
        self._hide(keys)

    def delete_all(self, sender: str, but: set[Hashable]) -> None:
        """Those that its message lists again keep their velocities."""
        self.delete(sender, {key for _, key in self._spheres} - but)

    def forget_the_silent(self, now: float) -> None:
        """With those of their spheres that RViz no longer shows."""
        self._excuse_the_silent(now)
        self._spheres = {key: each for key, each in self._spheres.items() if each.shown or key[0] in self._senders}

    def _hide(self, keys: Collection[Hashable]) -> None:
        self._spheres |= {name: each._replace(shown=False) for name, each in self._spheres.items() if name[1] in keys}

    def _excuse_the_silent(self, now: float) -> None:
        self._senders = {name: each for name, each in self._senders.items() if abs(now - each.heard) <= STALE_S}


def _check(sighting: Sighting, now: float) -> None:
    key, stamp, position, radius, *_ = sighting
    if not math.isfinite(radius + position.sum()):
        raise ValueError(f"{key} is not finite: it holds NaN or infinity")
    if not (0 < radius <= MAX_RADIUS_M and math.hypot(*position) <= MAX_DISTANCE_M):
        raise ValueError(f"{key} needs a radius above 0 and up to {MAX_RADIUS_M} m, and a place in metres")
    if abs(now - stamp) > STALE_S:
        raise ValueError(f"the stamp of {key} is {abs(now - stamp):.1f} s {'old' if stamp < now else 'ahead'}")
