"""What every node does at its start."""

import sys
from collections.abc import Callable
from typing import TypeVar

import rospy

from rl_training.settings import Settings

_S = TypeVar("_S", bound=Settings)


def run_node(name: str, settings_type: type[_S], run: Callable[[_S], object]) -> None:
    """Calls `run` with the private parameters, and spins. An empty one, as launch files pass, takes its default."""
    rospy.init_node(name)
    try:
        run(settings_type.parse({key: value for key, value in rospy.get_param("~", {}).items() if value != ""}))
        rospy.spin()
    except rospy.ROSInterruptException:
        pass
    except (ValueError, OSError) as error:
        rospy.logfatal("%s: %s", name, error)
        sys.exit(1)
