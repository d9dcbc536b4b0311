"""The supervisor before the simulated driver, in lock-step."""

from collections import deque
from contextlib import suppress

import numpy as np
import pytest

from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.driver.controller import Point
from ur10_reach_env.driver.simulated import SimulatedDriver
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S
from ur10_reach_env.guard.supervisor import Supervisor
from ur10_reach_env.guard.watchdog import Watchdog
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.distances import CollisionSpheres, Spheres
from ur10_reach_env.scene.scene import Scene

UR10 = load_robot("ur10")
POSE = np.array([0, -1.2, 1.4, -1.8, -1.6, 0])
TURN = np.eye(6)[0]


class Rig:
    """Commands take `transit` control cycles on their way. The caller wishes for `wish`, unless that is None."""

    def __init__(
        self, period=0.08, slider=1.0, scaled=True, transit=0, tick=CONTROL_PERIOD_S, delay=0.035, boxes=(), **settings
    ):
        arm, self.tick = MujocoArm(Scene.of(Cell(mounting_height=1, boxes=boxes)), 1, tick), tick
        self.driver = SimulatedDriver(arm, POSE, delay, slider)
        self.driver.scaled, self.transit, self.wish = scaled, transit, None
        self.guard = Guard(RealArmSettings(**settings), arm.scene, period)
        self.supervisor = Supervisor(self.guard, self._send, scaled)
        self.interlock = self.supervisor.interlock
        self.commanded, self._on_their_way = [], deque()
        self.run(0.2)

    def _send(self, trajectory):
        self._on_their_way.append((len(self.commanded) + self.transit, trajectory))

    def enable(self):
        self.supervisor.enable(self.driver.time)

    def moving(self):
        self.enable()
        self.wish = TURN
        self.run(0.8)
        return self

    def run(self, seconds):
        driver, supervisor = self.driver, self.supervisor
        for _ in range(round(seconds / self.tick)):
            while self._on_their_way and self._on_their_way[0][0] <= len(self.commanded):
                stamp, points = self._on_their_way.popleft()[1]
                with suppress(ValueError):
                    driver.command(JOINTS, [Point(*point) for point in points], stamp, self.interlock.scaled)
            driver.step()
            self.commanded.append(driver.state.reference.position[0])
            now, position = driver.time, driver.state.position[0]
            supervisor.note_scaling(driver.scaling)
            supervisor.note_program(driver.program_running)
            self.interlock.note_safety_mode(3 if driver.protective_stop else 1)
            supervisor.measure(now, now, position, driver.state.velocity[0])
            if driver.controller and driver.controller.publishes:
                supervisor.note_set_point(now, driver.controller.desired, position)
            supervisor.watch(now)
            while self.wish is not None and self.interlock.enabled and supervisor.wants_command():
                if not supervisor.may_command(now):
                    break
                supervisor.command(now, self.wish)

    def travel(self, seconds):
        """Of the tool, in m."""
        start = len(self.commanded)
        self.run(seconds)
        tool = UR10.kinematics.tool_position(np.array([self.driver.state.position[0], *self.commanded[start:]]))
        return np.ptp(tool, axis=0).max()

    def assert_within_limits(self, since=0):
        joints = np.array(self.commanded[since:])
        assert np.abs(np.diff(joints, 2, axis=0)).max() <= self.guard.acceleration * self.tick**2
        steps = np.linalg.norm(np.diff(UR10.kinematics.tool_position(joints), axis=0), axis=1)
        assert steps.max() <= self.guard.tool_speed * self.tick


@pytest.mark.parametrize(("tool_speed", "tick"), [(0.25, 0.008), (1, 0.008), (1, 0.002)])
@pytest.mark.parametrize(
    ("cause", "halted", "running", "scaled"),
    [
        ("slider", 0, 1, True),
        ("protective_stop", True, False, True),
        ("protective_stop", True, False, False),
        ("program_running", False, True, True),
        ("controller_started", False, True, True),
    ],
)
def test_nothing_moves_after_a_stop_and_its_removal_until_the_next_enable(
    cause, halted, running, scaled, tool_speed, tick
):
    rig = Rig(scaled=scaled, tick=tick, max_tool_speed=tool_speed).moving()
    setattr(rig.driver, cause, halted)
    rig.run(1.2)
    assert rig.interlock.fault
    setattr(rig.driver, cause, running)
    assert rig.travel(1.5) < 2e-4
    start = len(rig.commanded)
    rig.enable()
    assert rig.travel(0.5) > 0.05
    rig.assert_within_limits(start)


@pytest.mark.parametrize("tick", [0.008, 0.002])
def test_a_pause_that_ends_at_once_leaves_no_plan_either(tick):
    rig = Rig(tick=tick).moving()
    rig.driver.slider = 0
    while not rig.interlock.fault:
        rig.run(CONTROL_PERIOD_S)
    rig.driver.slider = 1
    assert rig.travel(1.5) < 1e-3


def test_a_pause_during_the_stop_of_a_disabled_arm_is_not_continued():
    rig = Rig(max_tool_speed=1, max_joint_acceleration=1).moving()
    rig.interlock.trip("")
    rig.driver.protective_stop = True
    rig.run(0.6)
    rig.driver.protective_stop = False
    assert rig.travel(1.5) < 2e-4


def test_an_arm_that_was_never_enabled_gets_no_command():
    rig = Rig(transit=1000)
    rig.driver.protective_stop = True
    rig.run(0.5)
    assert not rig._on_their_way


def test_it_cannot_be_enabled_between_play_and_the_controller_s_start():
    rig = Rig()
    rig.driver.program_running = False
    rig.run(0.05)
    rig.driver.program_running = True
    rig.run(0.02)
    with pytest.raises(ArmStoppedError, match="controller is not running"):
        rig.enable()
    rig.run(0.3)
    rig.moving().assert_within_limits()


@pytest.mark.parametrize("gap", [0.02, 0.06, 0.15, 0.3])
@pytest.mark.parametrize("period", [0.08, 1 / 30])
def test_commands_that_a_stopped_controller_drops_cause_no_lunge(gap, period):
    rig = Rig(period)
    rig.enable()
    rig.wish, rig.driver.controller_started = TURN, False
    rig.run(gap)
    rig.driver.controller_started = True
    rig.run(1.2)
    rig.assert_within_limits()


@pytest.mark.parametrize(("phase", "tick"), [*((phase, 0.008) for phase in range(10)), (1, 0.002), (6, 0.002)])
def test_a_reset_of_the_controller_is_a_fault_whenever_it_strikes(phase, tick):
    rig = Rig(transit=1, tick=tick).moving()
    rig.run(phase * CONTROL_PERIOD_S)
    rig.driver.reset_controller()
    rig.run(2 * CONTROL_PERIOD_S)
    start = len(rig.commanded)
    rig.run(0.7)
    assert "restarted" in rig.interlock.fault
    assert rig.travel(0.3) < 1e-4
    rig.assert_within_limits(start)


@pytest.mark.parametrize("tool_speed", [0.25, 1])
@pytest.mark.parametrize("gap", [0.2, 0.1, 0.05])
@pytest.mark.parametrize("obstacle", ["wall", "sphere"])
def test_the_coast_after_a_reset_of_the_controller_keeps_clear(obstacle, gap, tool_speed):
    wall, middle = (0, 0.85, -1, 2, 0.9, 2), UR10.kinematics.tool_position((POSE + 0.8 * TURN)[None])
    rig = Rig(transit=1, boxes=[wall] * (obstacle == "wall"), max_tool_speed=tool_speed)
    sphere, own = Spheres(middle[None], np.zeros((1, 1, 3)), np.array([[0.1]])), CollisionSpheres.of(rig.guard.scene)
    rig.guard.spheres = sphere if obstacle == "sphere" else None
    clearance = rig.guard.clearance
    with_the_wall = [pair for pair in range(len(clearance.wanted)) if "box 1" in clearance.describe(pair)]

    def room(joints):
        if obstacle == "wall":
            return clearance.distances(joints)[with_the_wall].min()
        return own.passing(own.centres(UR10.kinematics.frames(joints[None])), sphere)[0].size.min()

    rig.enable()
    rig.wish = TURN
    while room(rig.driver.state.position[0]) > gap:
        rig.run(CONTROL_PERIOD_S)
    rig.driver.reset_controller()
    rig.run(0.8)
    assert min(map(room, rig.commanded[-100:])) > 0.015


def test_a_clock_that_stands_while_joint_states_come_is_a_fault():
    rig = Rig().moving()
    stopped_at = rig.driver.time
    for cycle in range(1, 100):
        rig.supervisor.measure(stopped_at, stopped_at + cycle * rig.tick, rig.driver.state.position[0], np.zeros(6))
        rig.supervisor.watch(stopped_at)
    assert "/use_sim_time" in rig.interlock.fault
    with pytest.raises(ArmStoppedError, match="clock stands still"):
        rig.supervisor.enable(stopped_at)


def test_an_unscaled_controller_is_refused_under_a_low_slider():
    with pytest.raises(ArmStoppedError, match="ignores the speed slider"):
        Rig(scaled=False, slider=0.3).enable()
    rig = Rig(scaled=False).moving()
    rig.driver.slider = 0.3
    rig.run(0.5)
    assert "ignores the speed slider" in rig.interlock.fault
    rig.assert_within_limits()


@pytest.mark.parametrize("slider", [1, 0.3, 0.1])
@pytest.mark.parametrize(("rate", "tick"), [(12.5, 0.008), (30, 0.008), (125, 0.008), (25, 0.002)])
def test_plans_join_within_the_limits_at_any_slider_however_late_the_caller(rate, tick, slider):
    rng, rig = np.random.default_rng(0), Rig(1 / rate, slider, tick=tick, max_tool_speed=2, max_joint_acceleration=14)
    rig.enable()
    for _ in range(6):
        rig.wish = UR10.speed * rng.choice([-1, 1], 6)
        rig.run(0.4)
        rig.wish = None
        rig.run(rng.integers(12) * CONTROL_PERIOD_S / slider)
    assert rig.interlock.enabled
    assert np.ptp(rig.commanded, axis=0).max() > 0.2 * slider
    rig.assert_within_limits()


@pytest.mark.parametrize(("slider", "transit", "late"), [(1, 2, False), (0.1, 2, False), (1, 5, True)])
def test_commands_count_as_late_if_they_arrive_after_their_stamp(slider, transit, late):
    rig = Rig(slider=slider, transit=transit, command_lead=0.032).moving()
    rig.run(1)
    assert (rig.interlock.enabled, rig.supervisor.late_cycles > 0) == (True, late)


@pytest.mark.parametrize("transit", [4, 5])
def test_late_commands_to_a_stiff_arm_at_full_speed_are_no_restart(transit):
    rig = Rig(1 / 30, delay=0, max_tool_speed=20, max_joint_acceleration=14)
    rig.enable()
    for turn in (1, -1, 1):
        rig.wish = turn * UR10.speed * [1, 0, 0, 1, 0, 1]
        for rig.transit in (0, transit, 0, transit):
            rig.run(0.15)
    assert (rig.interlock.fault, rig.supervisor.late_cycles > 0) == ("", True)


def test_a_moving_slider_is_no_fault():
    rig = Rig().moving()
    for rig.driver.slider in (0.05, 1, 0.5):
        rig.run(1)
    assert (rig.interlock.enabled, rig.supervisor.late_cycles) == (True, 0)


@pytest.mark.parametrize(
    ("ages", "stale"),
    [(0.05 * np.arange(12), True), ([0.6] * 6, True), ([0, 0, 3, 3, 2.5, 2, 1.5, 1, 0.6, 0.1], False)],
    ids=["silence", "a clock that is behind", "a stall of our own"],
)
def test_only_a_peer_s_silence_is_stale(ages, stale):
    watchdog = Watchdog(0.1, 0.5)
    assert any([watchdog.has_expired(age) for age in ages]) == stale  # noqa: C419
