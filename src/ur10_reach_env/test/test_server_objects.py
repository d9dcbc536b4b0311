"""The paths of robo-gym's object, and its contact with the arm."""

import numpy as np
import pytest

from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.server.objects import ContactSensor, path_of
from ur10_reach_env.server.settings import ServerSettings

BOX = {"x_min": -1, "x_max": 1, "y_min": -1, "y_max": 1, "z_min": 0.1, "z_max": 1}
SPLINE = BOX | {"n_points": 10, "n_sampling_points": 8000}


def path(function, seed=0, **parameters):
    given = {f"object_0_{name}": value for name, value in parameters.items()}
    return path_of(function, given, np.random.default_rng(seed))


def test_a_triangle_wave_rises_from_its_lowest_point():
    wave = path("triangle_wave", x=0.12, y=0.34, z_amplitude=0.2, z_frequency=0.125, z_offset=0.5)
    expected = [(0.12, 0.34, z) for z in (0.3, 0.4, 0.7, 0.5, 0.3)]
    np.testing.assert_allclose([wave(time)[0] for time in (0, 1, 4, 6, 8)], expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_workspace_spline_is_a_loop_that_keeps_off_the_base(seed):
    spline = path("3d_spline_ur5_workspace", seed, **SPLINE)
    points = np.concatenate([spline(time) for time in np.arange(0, 90, 0.05)])
    assert np.abs(points[0, :2]).min() >= 0.5
    np.testing.assert_allclose(spline(80 - 1e-6)[0], points[0], atol=1e-4)
    assert np.hypot(*points.T[:2]).min() > 0.199
    assert np.linalg.norm(points, axis=1).min() > 0.349


@pytest.mark.parametrize(
    ("function", "parameters", "reason"),
    [
        ("interpolated_abc", {"trajectory_id": 0}, "must be fixed_position, triangle_wave"),
        ("fixed_trajectory", {"trajectory_id": 0}, "no recorded paths"),
        ("triangle_wave", {"x": 0, "y": 0}, "lacks object_0_z_offset"),
        ("3d_spline", SPLINE | {"n_points": 1e9}, "4 to 100 points"),
        ("3d_spline", SPLINE | {"x_max": np.nan}, "finite"),
    ],
)
def test_a_bad_path_is_refused(function, parameters, reason):
    with pytest.raises(ValueError, match=reason):
        path(function, **parameters)


@pytest.mark.parametrize("robot", ["ur5", "ur10"])
def test_the_object_touches_the_flange_at_its_radius(robot):
    scene, joints = Scene.of(Cell(robot=robot)), np.array([[0, -2.5, 1.5, 0, -1.4, 0]])
    pose, sensor = scene.robot.kinematics.tool_pose(joints)[:, :3], ContactSensor(scene)
    assert [sensor.touches(joints, pose @ (0, 0, ahead, 1)) for ahead in (0.02, 0.03)] == [True, False]


def test_a_real_arm_gets_an_imagined_object_only_if_asked():
    with pytest.raises(ValueError, match="no real object is tracked"):
        ServerSettings.parse({"real_robot": True, "rs_mode": "1moving2points", "mounting_height": 0})
