"""The UR10 in its world, as SDF."""

from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from gazebo_lockstep import urdf_to_model
from ur10_reach_env.robots.ur10 import urdf

WORLDS = Path(__file__).parents[1] / "worlds"
TABLE = WORLDS / "table.sdf"
MODEL = "ur10"
MARKERS = ("target", "ball")


def describe_world(base_height: float, table: bool) -> str:
    """The world's frame is `base_link`."""
    sdf = ElementTree.parse(WORLDS / "ground.world").getroot()
    (ground,) = sdf.findall("world/model[@name='ground']")
    ElementTree.SubElement(ground, "pose").text = f"0 0 {-base_height} 0 0 0"
    if table:
        sdf[0].extend(ElementTree.parse(TABLE).getroot())
    sdf[0].append(_robot())
    return ElementTree.tostring(sdf, encoding="unicode")


@cache
def _robot() -> ElementTree.Element:
    robot = ElementTree.fromstring(urdf())
    ElementTree.SubElement(robot, "link", name="world")
    mount = ElementTree.SubElement(robot, "joint", name="mount", type="fixed")
    ElementTree.SubElement(mount, "parent", link="world")
    ElementTree.SubElement(mount, "child", link="base_link")
    model = urdf_to_model(ElementTree.tostring(robot, encoding="unicode"))
    model.set("name", MODEL)
    ElementTree.SubElement(model, "self_collide").text = "true"  # Links that share a joint never collide.
    return model
