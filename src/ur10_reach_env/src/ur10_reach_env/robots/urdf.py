"""A URDF's links and joints: where a link is, and where its joints can take it."""

import math
from functools import reduce
from itertools import product
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import rotation_terms, shift, to_transform

MAX_POSES, MAX_STEPS = 1024, 33
"""Of a sweep, and of one joint in it."""
TURNING = ("revolute", "continuous")
SOFT = "safety_controller"


class Joint(NamedTuple):
    name: str
    kind: str
    parent: str
    origin: Array
    element: Element

    @property
    def range(self) -> tuple[float, float]:
        """CAD exports write 0 for both ends of a joint that turns freely."""
        lower, upper = self.number("limit", "lower"), self.number("limit", "upper")
        endless = self.kind == "continuous" or (self.kind == "revolute" and not 0 < upper - lower < 2 * math.pi)
        return (-math.pi, math.pi) if endless else (lower, upper)

    @property
    def limits(self) -> tuple[float, float]:
        """Within the hard limits and the soft ones."""
        return (
            max(self.number("limit", "lower", -math.inf), self.number(SOFT, "soft_lower_limit", -math.inf)),
            min(self.number("limit", "upper", math.inf), self.number(SOFT, "soft_upper_limit", math.inf)),
        )

    @property
    def axis(self) -> Array:
        if not (axis := numbers(self.element, "axis", "xyz", "1 0 0")).any():
            raise ValueError(f"the joint '{self.name}' moves, but its axis is 0 0 0")
        return axis / np.linalg.norm(axis)

    def number(self, tag: str, attribute: str, default: float = 0) -> float:
        stated = self.element.find(f"{tag}[@{attribute}]") is not None
        return numbers(self.element, tag, attribute, "?")[0] if stated else default

    def pose(self, position: float) -> Array:
        if not position:
            return self.origin
        if self.kind == "prismatic":
            return self.origin @ shift(position * self.axis)
        return self.origin @ np.tensordot([1, math.sin(position), math.cos(position)], rotation_terms(self.axis), 1)


class Tree:
    def __init__(self, urdf: str | bytes) -> None:
        try:
            robot = ElementTree.fromstring(urdf)
        except (ElementTree.ParseError, LookupError) as error:  # The second: an unknown encoding.
            raise ValueError(f"it is not valid XML: {error}") from None
        if robot.tag != "robot":
            raise ValueError(f"it is no URDF, which starts with <robot>, not <{robot.tag}>")
        if any("xacro" in each.tag or "${" in "".join(each.attrib.values()) for each in robot.iter()):
            raise ValueError("it is a xacro file. Expand it first, as in: xacro lab.urdf.xacro > lab.urdf")
        self.links = {link.get("name", ""): link for link in robot.findall("link")}
        self._above: dict[str, Joint] = {}
        for element in robot.findall("joint"):
            name = element.get("name", "")
            parent, child = (next(element.iter(tag), element).get("link", "") for tag in ("parent", "child"))
            if not {parent, child} <= self.links.keys() or child in self._above:
                raise ValueError(f"the joint '{name}' needs two links that exist, and a child with no other parent")
            self._above[child] = Joint(name, element.get("type", ""), parent, origin(element), element)
        self.joints = {joint.name: joint for joint in self._above.values()}
        if len(self.links) < len(robot.findall("link")) or len(self.joints) < len(self._above):
            raise ValueError("two of its links or joints have one name")
        if len(roots := sorted(self.links.keys() - self._above.keys())) != 1:
            raise ValueError(f"its links must hang from one root, not from {roots}")
        (self.root,) = roots

    def attach(self, link: str, parent: str, pose: Array) -> None:
        """Adds a bare link, on a fixed joint."""
        self.links[link], self._above[link] = Element("link"), Joint(link, "fixed", parent, pose, Element("joint"))

    def chain(self, link: str) -> list[Joint]:
        """From the root down."""
        joints: list[Joint] = []
        while link in self._above:
            if len(joints) == len(self._above):
                raise ValueError(f"the link '{link}' hangs from itself")
            joints.append(self._above[link])
            link = joints[-1].parent
        return joints[::-1]

    def pose(self, link: str, anchor: str, positions: dict[str, float] | None = None) -> Array:
        """Of one link in another. Joints stand at zero, or at their `positions`."""
        up, down = (
            reduce(np.matmul, (joint.pose((positions or {}).get(joint.name, 0)) for joint in joints), np.eye(4))
            for joints in self.between(anchor, link)
        )
        return np.asarray(np.linalg.solve(up, down), dtype=float)

    def moving(self, link: str, anchor: str) -> list[Joint]:
        """The joints that move one link against another."""
        up, down = self.between(anchor, link)
        return [joint for joint in (*up, *down) if joint.kind != "fixed"]

    def leaders(self, joints: list[Joint]) -> list[str]:
        """The joints that drive these: themselves, or those that they mimic."""
        return list(dict.fromkeys(self._follows(joint)[0].name for joint in joints))

    def sweep(self, link: str, anchor: str, radius: float) -> tuple[Array, float]:
        """Poses over the joints' ranges, and how far a point within `radius` of the link can bulge out between them."""
        joints = self.moving(link, anchor)
        leaders = self.leaders(joints)
        steps = min(MAX_STEPS, max(2, int(MAX_POSES ** (1 / len(leaders)))))
        grids = {name: np.linspace(*self.joints[name].range, steps) for name in leaders}
        follows = {joint.name: self._follows(joint) for joint in joints}
        positions = {name: factor * grids[leader.name] + offset for name, (leader, factor, offset) in follows.items()}
        poses = []
        for indices in product(range(steps), repeat=len(leaders)):
            at = {name: positions[name][indices[leaders.index(follows[name][0].name)]] for name in positions}
            poses.append(self.pose(link, anchor, at))
        turn, slide, lever = 0.0, 0.0, radius
        for joint in joints:
            step = abs(positions[joint.name][1] - positions[joint.name][0])
            if joint.kind in TURNING:
                turn += step
            else:
                slide, lever = slide + step, lever + np.abs(positions[joint.name]).max()
        lever += sum(np.linalg.norm(joint.origin[:3, 3]) for side in self.between(anchor, link) for joint in side)
        # A curve leaves its chord by at most an eighth of its second derivative.
        return np.array(poses), turn * (turn * lever + 2 * slide) / 8

    def between(self, anchor: str, link: str) -> tuple[list[Joint], list[Joint]]:
        """The joints down to each, from the lowest link that both hang from."""
        up, down = self.chain(anchor), self.chain(link)
        shared = sum(a is b for a, b in zip(up, down, strict=False))
        return up[shared:], down[shared:]

    def _follows(self, joint: Joint) -> tuple[Joint, float, float]:
        """The joint that drives it, with the factor and the offset."""
        factor, offset = 1.0, 0.0
        for _ in self.joints:
            mimic = joint.element.find("mimic")
            if mimic is None or (name := mimic.get("joint", "")) not in self.joints:
                break
            offset += factor * joint.number("mimic", "offset")
            factor *= joint.number("mimic", "multiplier", 1)
            joint = self.joints[name]
        return joint, factor, offset


def origin(element: Element) -> Array:
    return to_transform([numbers(element, "origin", key, "0 0 0") for key in ("xyz", "rpy")])


def numbers(parent: Element, tag: str, attribute: str, default: str) -> Array:
    """As many as the default has."""
    element = parent.find(tag)
    text, count = default if element is None else element.get(attribute, default), len(default.split())
    try:
        values = np.array(text.split(), dtype=float).reshape(count)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    raise ValueError(f'<{tag} {attribute}="{text:.60}"> needs {count} finite number{"s" * (count > 1)}')
