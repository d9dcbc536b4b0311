"""What all of the project's nodes share."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rospy

from rl_base.settings import read_settings_file


def given_parameters() -> dict[str, Any]:
    """The node's private parameters. A launch argument that was left empty counts as not given."""
    return {name: value for name, value in rospy.get_param("~", {}).items() if value != "" and name != "directory"}


def configured_parameters() -> dict[str, Any]:
    """The given parameters, over those in the YAML file that `config` names."""
    given = given_parameters()
    if not (config := given.pop("config", None)):
        return given
    if not (from_file := read_settings_file(Path(config).expanduser())):
        raise ValueError(f"{config} holds no settings: describe the cell in it, or leave config out")
    return from_file | given


def run_node(name: str, body: Callable[[], None], **options: Any) -> None:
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
