from pathlib import Path
from xml.etree import ElementTree

from ur10_reach_env.server.settings import RoboGymSettings, ServerSettings


def test_each_of_robo_gym_s_arguments_reaches_the_node():
    launch = ElementTree.parse(Path(__file__).parents[1] / "launch/robot_server.launch")
    passed = {param.get("name"): param.get("value") for param in launch.findall("node/param")}
    assert [name for name in RoboGymSettings.model_fields if passed.get(name) != f"$(arg {name})"] == []


def test_target_mode_stands_in_for_rs_mode():
    assert ServerSettings.parse({"target_mode": "1object"}).rs_mode == "1object"
    assert ServerSettings.parse({"target_mode": "only_robot", "rs_mode": "1object"}).rs_mode == "1object"
