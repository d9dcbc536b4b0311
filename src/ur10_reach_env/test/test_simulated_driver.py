import numpy as np
import pytest

from ur10_reach_env.driver.controller import Point
from ur10_reach_env.driver.simulated import SimulatedDriver
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.registry import TASKS

POSE = np.array(TASKS["catch"].start)
TURN = np.eye(6)[0]


def make_driver(**faults):
    arm = make_arm(ArmSettings(), Scene.of(Cell(mounting_height=1)), 1, CONTROL_PERIOD_S)
    driver = SimulatedDriver(arm, POSE, **faults)
    driver.step()
    return driver


def base_after(driver, seconds):
    """How far the controller has turned the base, and how fast."""
    for _ in range(round(seconds / CONTROL_PERIOD_S)):
        driver.step()
    position, velocity = driver.state.reference
    return position[0, 0] - POSE[0], velocity[0, 0]


def turning(driver):
    driver.command(JOINTS, [Point(0.992, [POSE + 0.992 * TURN])])
    assert base_after(driver, 0.408) == pytest.approx((0.4, 1))
    return driver


@pytest.mark.parametrize(("order", "middle_speed"), [(1, 1), (2, 1.5), (3, 1.875)])
def test_points_join_as_a_line_a_cubic_or_a_quintic_with_joints_mapped_by_name(order, middle_speed):
    driver = make_driver()
    driver.command(JOINTS[::-1], [Point(0.8, [(POSE + 0.8 * TURN)[::-1], np.zeros(6), np.zeros(6)][:order])])
    assert base_after(driver, 0.408) == pytest.approx((0.4, middle_speed))
    assert base_after(driver, 0.416) == pytest.approx((0.8, 0))


def test_an_empty_trajectory_brakes_over_half_a_second():
    driver = turning(make_driver())
    driver.command([], [])
    assert base_after(driver, 0.2) == pytest.approx((0.56, 0.6))
    assert base_after(driver, 0.4) == pytest.approx((0.65, 0))


def test_the_old_trajectory_holds_until_the_new_one_s_stamp():
    driver = turning(make_driver())
    driver.command(JOINTS, [Point(0.4, [POSE])], stamp=driver.time + 0.2)
    assert base_after(driver, 0.192) == pytest.approx((0.592, 1))
    assert base_after(driver, 0.208) == pytest.approx((0.3, -1.5))


@pytest.mark.parametrize(
    ("names", "points", "stamp", "reason"),
    [
        (JOINTS, [Point(0, [POSE])], 0, "past"),
        (JOINTS, [Point(0.1, [POSE])], 0.1, "past"),
        (JOINTS, [Point(1, [POSE]), Point(1, [POSE])], 0, "increase"),
        (JOINTS[:5], [Point(1, [POSE[:5]])], 0, "joints"),
        (JOINTS, [Point(1, [POSE, [0]])], 0, "lacks"),
        (JOINTS, [Point(1, [])], 0, "lacks"),
        (JOINTS, [Point(1, [POSE * np.nan])], 0, "NaN"),
    ],
)
def test_a_bad_trajectory_is_dropped_and_the_old_one_goes_on(names, points, stamp, reason):
    driver = turning(make_driver())
    with pytest.raises(ValueError, match=reason):
        driver.command(names, points, stamp)
    assert base_after(driver, 0.2) == pytest.approx((0.6, 1))


def test_delay_holds_the_joints_back():
    driver = turning(make_driver(delay=0.035))
    assert driver.state.position[0, 0] - POSE[0] == pytest.approx(0.365, abs=1e-3)


def test_a_stopped_program_halts_the_arm_and_drops_commands():
    driver = turning(make_driver())
    driver.program_running = False
    assert base_after(driver, 0.2) == pytest.approx((0.43, 0), abs=0.01)
    with pytest.raises(ValueError, match="stopped"):
        driver.command(JOINTS, [Point(1, [POSE])])


def test_a_stopped_controller_drops_commands_until_a_moment_after_the_program():
    driver = make_driver()
    driver.program_running = False
    driver.step()
    driver.program_running = True
    base_after(driver, 0.1)
    with pytest.raises(ValueError, match="stopped"):
        driver.command(JOINTS, [Point(1, [POSE])])
    base_after(driver, 0.2)
    turning(driver)


@pytest.mark.parametrize(("cause", "halted", "running"), [("slider", 0, 1), ("protective_stop", True, False)])
def test_after_a_pause_the_controller_runs_the_rest_of_its_trajectory(cause, halted, running):
    driver = turning(make_driver())
    setattr(driver, cause, halted)
    turned, speed = base_after(driver, 1)
    assert (turned < 0.9, speed) == (True, 0)
    setattr(driver, cause, running)
    assert base_after(driver, 2) == pytest.approx((0.992, 0))


def test_the_unscaled_controller_ignores_the_slider():
    driver = make_driver(slider=0.1)
    driver.scaled = False
    driver.step()
    driver.command(JOINTS, [Point(0.992, [POSE + 0.992 * TURN])], scaled=False)
    assert base_after(driver, 0.408) == pytest.approx((0.4, 1))


def test_a_reset_restarts_from_the_measured_joints_and_brakes_over_half_a_second():
    driver = turning(make_driver(delay=0.035))
    driver.reset_controller()
    assert base_after(driver, 0.6) == pytest.approx((0.365 + 0.25, 0), abs=0.005)
