"""Who else is on the ROS master, and whether a simulation may start among them. None of this needs a node."""

import http.client
import time
import xmlrpc.client
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import rosgraph
import rospy

from ur10_reach_env.ros import topics

CALLER = "/ur10_rl"
ANSWER_TIMEOUT_S = 5
START_TIMEOUT_S = 120
SIMULATED = "<!-- Of a simulated arm. -->"
"""Ends each robot_description that our launch files set, so that it is never taken for a driver's."""
ADVICE = (
    "A simulation, or a training's view, needs a master of its own: set ROS_MASTER_URI to another port. To drive that "
    "arm, give sim:=ros_control. To look at it, give view.launch describe:=false"
)

_T = TypeVar("_T")


def publishers(topic: str) -> set[str]:
    """The nodes that the master lists for it, living or not."""
    return set(dict(rosgraph.Master(CALLER).getSystemState()[0]).get(rospy.resolve_name(topic), ()))


def living_publishers(topic: str) -> Iterator[str]:
    """Of a resolved name, in their order of arrival. The master never forgets a node that was killed."""
    master = rosgraph.Master(CALLER)
    return (node for node in dict(master.getSystemState()[0]).get(topic, ()) if _publishes(master, node, topic))


def robot_description() -> str | None:
    """Raises a ConnectionError if it is a simulated arm's, while the joint states are another's."""
    name = rospy.search_param("robot_description") or "robot_description"
    if (urdf := rospy.get_param(name, None)) and _is_simulated(urdf):
        drivers = set(living_publishers(rospy.resolve_name(topics.JOINT_STATES)))
        if drivers and not drivers & publishers(topics.TRUE_JOINT_STATES):
            raise ConnectionError(f"{name} was set for a simulated arm, not by {min(drivers)}: start the driver anew")
    return urdf


def refuse_beside_a_driver() -> None:
    """A simulation's clock, joint states and frames reach every node on the master, whatever its namespace."""
    for topic, _ in rosgraph.Master(CALLER).getSystemState()[0]:
        of_a_driver = topic.endswith((f"/{topics.JOINT_STATES}", f"/{topics.PROGRAM_RUNNING}"))
        if of_a_driver and not topic.endswith(topics.PREVIEW_JOINT_STATES):
            for node in living_publishers(topic):
                raise ConnectionError(f"{node} is a driver on this ROS master already: it publishes {topic}. {ADVICE}")


def refuse_beside_a_description() -> None:
    """One that we set may be replaced, once its simulated arm has ended."""
    master = rosgraph.Master(CALLER)
    for name in master.getParamNames():
        if name.endswith("/robot_description"):
            refuse_beside_a_driver()
            if not _is_simulated(master.getParam(name)):
                ended = f"If its driver has ended, run `rosparam delete {name}`."
                raise ConnectionError(f"{name} is set already, and may be a real arm's. {ended} {ADVICE}")


def wait_for(what: str, poll: Callable[[], _T | None], timeout: float, period: float = 0.02) -> _T:
    """On the wall clock, as a simulated one may stand still."""
    deadline = time.monotonic() + timeout
    while not (value := poll()):
        if rospy.core.is_shutdown_requested():
            raise rospy.ROSInterruptException
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after waiting {timeout:g} s for {what}")
        time.sleep(period)
    return value


def wait_for_parameter(name: str) -> Any:
    wait_for(f"a node to set the parameter {name}", lambda: rospy.has_param(name), START_TIMEOUT_S, 0.05)
    return rospy.get_param(name)


def ask(uri: str, method: str, *arguments: str) -> Any:
    """Unlike rosgraph's calls, this one has a time-out."""
    with xmlrpc.client.ServerProxy(uri, _ImpatientTransport()) as peer:
        return getattr(peer, method)(*arguments)


def _is_simulated(description: object) -> bool:
    return str(description).rstrip().endswith(SIMULATED)


def _publishes(master: rosgraph.Master, node: str, topic: str) -> bool:
    try:
        return topic in dict(ask(master.lookupNode(node), "getPublications", CALLER)[2])
    except TimeoutError:  # It may wake up again.
        return True
    except (OSError, http.client.HTTPException, xmlrpc.client.Error, rosgraph.MasterError):
        return False


class _ImpatientTransport(xmlrpc.client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = ANSWER_TIMEOUT_S
        return connection
