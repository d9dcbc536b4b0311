"""What all of the project's nodes share."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import rospy

UNSET = "unset"
"""The default of a launch argument that leaves the choice to the node. roslaunch would call an empty one required."""


def without_unset(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "", UNSET)}


def given_parameters(node: str = "~") -> dict[str, Any]:
    """A node's private parameters, by default this one's."""
    return {name: value for name, value in without_unset(rospy.get_param(node, {})).items() if name != "directory"}


def run_node(name: str, body: Callable[[], object], **options: Any) -> None:
    """Runs `body` as a node. Bad input ends it with one line and a failure."""
    rospy.init_node(name, **options)
    try:
        # roslaunch starts nodes in ~/.ros, but the paths that users type start where they stand.
        os.chdir(rospy.get_param("~directory", "."))
        body()
    except (ValueError, OSError) as error:
        rospy.logfatal("%s", error)
        sys.exit(1)
    except (KeyboardInterrupt, rospy.ROSInterruptException) as interrupt:
        for note in getattr(interrupt, "__notes__", ()):
            rospy.loginfo(note)
    except rospy.ROSException:
        if not rospy.core.is_shutdown_requested():  # Shutting down closes the topics under a publisher's hands.
            raise
