"""One process drives an arm. The ROS master arbitrates, as it lists a topic's publishers in their order of arrival."""

import http.client
import xmlrpc.client
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rosgraph
import rospy
from std_msgs.msg import String

from ur10_reach_env.ros import topics

ANSWER_TIMEOUT_S = 5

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
    master = rosgraph.Master("/arm_claim")
    for node in dict(master.getSystemState()[0]).get(topic, ()):
        if node == claimant:
            return
        if _still_publishes(master, node, topic):
            raise _taken(node)


def still_serves(service: str, uri: str) -> str:
    """Empty while callers of the service get to this node, and else the reason why they do not."""
    try:
        code, _, found = _ask(rosgraph.get_master_uri(), "lookupService", rospy.get_name(), service)
    except (OSError, http.client.HTTPException):
        return f"the ROS master does not answer, so nobody could call {topics.ENABLE}"
    return "" if (code, found) == (1, uri) else f"the ROS master no longer leads {service} to this node: start it anew"


def _still_publishes(master: rosgraph.Master, node: str, topic: str) -> bool:
    """The master never forgets a node that was killed."""
    try:
        return topic in dict(_ask(master.lookupNode(node), "getPublications", "/arm_claim")[2])
    except TimeoutError:  # It may wake up and command again.
        return True
    except (OSError, http.client.HTTPException, xmlrpc.client.Error, rosgraph.MasterError):
        return False


def _taken(owner: str) -> BlockingIOError:
    return BlockingIOError(f"the arm is driven by {owner}: end that first, as an arm has one owner")


class _ImpatientTransport(xmlrpc.client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = ANSWER_TIMEOUT_S
        return connection


def _ask(uri: str, method: str, *arguments: str) -> Any:
    with xmlrpc.client.ServerProxy(uri, _ImpatientTransport()) as peer:
        return getattr(peer, method)(*arguments)
