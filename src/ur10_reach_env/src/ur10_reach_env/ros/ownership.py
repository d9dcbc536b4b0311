"""One process drives an arm. The ROS master arbitrates, as it lists a topic's publishers in their order of arrival."""

import http.client
from collections.abc import Iterator
from contextlib import contextmanager

import rosgraph
import rospy
from std_msgs.msg import String

from ur10_reach_env.ros import topics
from ur10_reach_env.ros.master import ask, living_publishers

_owned: set[str] = set()
"""By this process, which the master lists only once."""


@contextmanager
def owning(topic: str) -> Iterator[None]:
    """Raises a BlockingIOError if a living node was first."""
    topic = rospy.resolve_name(topic)
    if topic in _owned:
        raise _taken(f"this process, {rospy.get_name()}")
    claim = rospy.Publisher(topic, String, queue_size=1, latch=True)
    _owned.add(topic)
    try:
        refuse_if_owned(topic, rospy.get_name())
        claim.publish(rospy.get_name())
        yield
    finally:
        claim.unregister()
        _owned.remove(topic)


def refuse_if_owned(topic: str, claimant: str = "") -> None:
    """Without a claimant, this needs no node."""
    if (first := next(living_publishers(topic), claimant)) != claimant:
        raise _taken(first)


def still_serves(service: str, uri: str) -> str:
    """Empty while callers of the service get to this node, and else the reason why they do not."""
    try:
        code, _, found = ask(rosgraph.get_master_uri(), "lookupService", rospy.get_name(), service)
    except (OSError, http.client.HTTPException):
        return f"the ROS master does not answer, so nobody could call {topics.ENABLE}"
    return "" if (code, found) == (1, uri) else f"the ROS master no longer leads {service} to this node: start it anew"


def _taken(owner: str) -> BlockingIOError:
    return BlockingIOError(f"the arm is driven by {owner}: end that first, as an arm has one owner")
