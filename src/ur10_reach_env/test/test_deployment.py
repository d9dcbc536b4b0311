from pathlib import Path

import pytest
import yaml

from ur10_reach_env.robots.calibration import ENTRIES, KEYS
from ur10_reach_env.robots.model import load_robot

deployment = pytest.importorskip("ur10_reach_env.ros.deployment")

LAUNCH_FILES = sorted(Path(__file__).parents[2].glob("*/launch/*.launch"))
WALL = [-0.6, -2, 0, -0.5, 2, 2]


def deploy(tmp_path, file, **given):
    (tmp_path / "cell.yaml").write_text(yaml.safe_dump(file))
    return deployment.deploy({"policy": "reach", "config": str(tmp_path / "cell.yaml")} | given).env


def test_one_file_serves_a_training_the_driver_and_the_guard(tmp_path):
    rows = zip(ENTRIES, load_robot("ur10").kinematics.calibration, strict=True)
    joints = {entry: dict(zip(KEYS, row, strict=True)) for entry, row in rows}
    joints["forearm"]["x"] -= 0.001
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump({"kinematics": joints}))
    others = {"steps": 1000, "algo": "PPO", "delay": [0, 0.05], "max_tilt": 1, "real_time_factor": 2, "sim": "gazebo"}
    own = {"robot": "UR10", "kinematics": "mine.yaml", "boxes": [WALL], "max_tool_speed": 0.1, "speed_scale": 0.1}
    env = deploy(tmp_path, others | own | {"target_speed": 0.2})
    assert (env.arm.max_tool_speed, env.task.speed_scale, env.scene.boxes.shape) == (0.1, 0.1, (1, 2, 3))
    assert env.cell.calibration[2][0] == pytest.approx(-0.613)
    assert env.task.target_speed == (0,)  # Or the arm would circle round each target that it is sent.


@pytest.mark.parametrize(
    ("file", "given", "height"),
    [
        ({"clearance": 0.03}, {}, 0),
        ({"clearance": 0.03}, {"simulator": "robot_server"}, 1),
        ({"base_height": 0.5}, {}, 0.5),
        ({"mounting_height": 0.5}, {"mounting_height": 0.2}, 0.2),
    ],
)
def test_a_task_s_mounting_never_lowers_a_real_arm_s_floor(tmp_path, file, given, height):
    assert deploy(tmp_path, file, policy="catch", **given).scene.mounting_height == height


@pytest.mark.parametrize(
    ("file", "given", "reason"),
    [
        ({}, {}, "is empty"),
        ({"box": [WALL]}, {}, "did you mean 'boxes'"),
        ({"boxes": [WALL]}, {"speed_scaling": 0.1}, "unknown setting 'speed_scaling'"),
        ({"robot": "ur5e"}, {"policy": "catch"}, "trained for the robot 'ur10'"),
    ],
)
def test_what_would_have_no_effect_is_refused(tmp_path, file, given, reason):
    with pytest.raises(ValueError, match=reason):
        deploy(tmp_path, file, **given)


@pytest.mark.parametrize("launch", LAUNCH_FILES, ids=lambda path: path.name)
def test_no_launch_argument_has_the_empty_default_that_roslaunch_calls_required(launch):
    assert 'default=""' not in launch.read_text()
