"""The waiting around the supervisor, with a driver's clock that the test sets."""

import threading

import numpy as np
import pytest

from ur10_reach_env.guard import monitor
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.guard.supervisor import Supervisor
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene

POSE, TURN = np.array([0, -1.2, 1.4, -1.8, -1.6, 0]), np.eye(6)[0]


class Enabled(monitor.Monitor):
    def __init__(self):
        self.time, self.ending, self.sent = 0.0, False, []
        supervisor = Supervisor(Guard(RealArmSettings(), Scene.of(Cell(mounting_height=1)), 0.08), self.sent.append)
        super().__init__(supervisor, lambda: self.time, lambda: self.ending, silence_s=60)
        for _ in range(5):
            self.tick()
        self.watch()
        supervisor.enable(self.time)

    def tick(self):
        self.time += 0.05
        self.measure(self.time, POSE, np.zeros(6))


def test_a_command_waits_for_a_fresh_joint_state():
    arm = Enabled()
    arm.time += 0.2
    caller = threading.Thread(target=arm.command, args=(TURN, 0))
    caller.start()
    caller.join(0.2)
    assert not arm.sent
    arm.tick()
    caller.join(20)
    assert len(arm.sent) == 1


def test_a_motion_does_not_go_on_after_a_stop_and_a_new_enable():
    arm = Enabled()
    arm.interlock.trip("")
    arm.interlock.enable()
    with pytest.raises(ArmStoppedError, match="in the middle of this motion"):
        arm.command(TURN, 0)
    assert not arm.sent


def test_a_wait_that_runs_out_disables_the_arm(monkeypatch):
    monkeypatch.setattr(monitor, "STALLED_SIMULATION_S", 0)
    monkeypatch.setattr(monitor, "PAUSED_SCALING", 10)
    arm = Enabled()
    with pytest.raises(ArmStoppedError, match="stands still"):
        arm.wait_in_motion(lambda: False, 0)
    assert not arm.interlock.enabled


def test_the_end_of_the_process_ends_a_wait_and_disables_the_arm():
    arm = Enabled()
    arm.ending = True
    with pytest.raises(ArmStoppedError, match="shutting down"):
        arm.wait(lambda: False, 60)
    arm.watch()
    assert not arm.interlock.enabled
