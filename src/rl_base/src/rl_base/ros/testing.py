"""What rostests need to watch other nodes."""

import time
from collections.abc import Callable
from typing import Any

import rospy


def wait_until(condition: Callable[[], object], timeout_s: float = 60.0) -> None:
    """Waits on the wall clock, as a simulated one may stand still."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition did not come true in {timeout_s} s")
        time.sleep(0.002)


def record(topic: str, message_type: type) -> list[Any]:
    """A list that grows with the messages of a topic, once that has a publisher."""
    messages: list[Any] = []
    subscriber = rospy.Subscriber(topic, message_type, messages.append)
    wait_until(subscriber.get_num_connections)
    return messages
