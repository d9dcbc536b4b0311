"""SDF for the caller's world."""

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from gazebo_lockstep.installation import PLUGIN, find_installation
from gazebo_lockstep.process import COLOUR_CODE, gazebo_environment

CONVERSION_TIMEOUT_S = 30


def urdf_to_model(urdf: str) -> ElementTree.Element:
    """The `<model>` that Gazebo makes of URDF text. Links on fixed joints are merged into their parents."""
    gazebo, plugin = find_installation().require()
    with tempfile.TemporaryDirectory(prefix="gazebo_lockstep-") as folder:
        source = Path(folder) / "robot.urdf"
        source.write_text(urdf, encoding="utf-8")
        try:
            result = subprocess.run(
                [gazebo / "bin/gz", "sdf", "--print", source],
                env=gazebo_environment(gazebo, plugin, source.parent),
                capture_output=True,
                encoding="utf-8",
                timeout=CONVERSION_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"`gz sdf` did not convert the URDF within {CONVERSION_TIMEOUT_S} s") from None
    if "<model" not in result.stdout:
        raise ValueError(f"Gazebo cannot read the URDF: {' '.join(COLOUR_CODE.sub('', result.stderr).split())}")
    return ElementTree.fromstring(result.stdout)[0]


def with_plugin(world: str | Path, settings: Iterable[tuple[str, object]]) -> str:
    """The world, given as text or as a file, with the plugin and its settings added."""
    try:
        root = ElementTree.fromstring(world.read_bytes() if isinstance(world, Path) else world.strip())
    except ElementTree.ParseError as error:
        raise ValueError(f"the world is not well-formed XML ({error}): give SDF text, or a file as a Path") from None
    if (parent := root.find("world")) is None:
        raise ValueError("the SDF has no <world>: put the model inside <sdf><world>")
    if isinstance(world, Path):
        # Gazebo reads a copy, so what was relative to the file must not stay relative.
        for uri in root.iter("uri"):
            if uri.text and "://" not in uri.text:
                uri.text = str(world.absolute().parent / uri.text.strip())
    element = ElementTree.SubElement(parent, "plugin", name="lockstep", filename=PLUGIN)
    for tag, value in settings:
        ElementTree.SubElement(element, tag).text = str(value)
    return ElementTree.tostring(root, encoding="unicode")
