#!/usr/bin/env python3
"""What must not move a real arm. One node at the cautious limits serves most tests, with a prefix on its joints."""

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from xmlrpc.client import ServerProxy
from xmlrpc.server import SimpleXMLRPCServer

import numpy as np
import rosgraph
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import record, wait_until
from ur10_reach_env.guard.settings import CONTROLLER_TOPIC
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.ros.messages import ControllerState
from ur10_reach_env.ros.testing import ArmTest, switch
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

UR10 = load_robot("ur10")
# The long lead keeps commands in time on a busy machine.
CELL = "joint_prefix: left_\nmounting_height: 0.1\ncommand_lead: 0.2\nboxes: [[0.85, -2, -0.1, 0.9, 2, 2]]\n"
SIDES = np.array([[0.3, 0.6, 0.8], [0.3, -0.6, 0.8]])


class Relay(SimpleXMLRPCServer):
    """The node's way to the master, which a test can cut. Killing rostest's own master would end the test too."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), logRequests=False)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def _dispatch(self, method, parameters):
        return getattr(ServerProxy(rosgraph.get_master_uri()), method)(*parameters)

    def cut(self):
        self.shutdown()
        self.server_close()


class Stops(ArmTest):
    node = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "cell.yaml").write_text(CELL)
        rospy.set_param("robot_description", prefixed_description())
        cls.relay = Relay()
        super().setUpClass()
        cls.set_points = record("scaled_pos_joint_traj_controller/state", ControllerState)
        cls.unscaled_set_points = record("pos_joint_traj_controller/state", ControllerState)
        cls.scalings = record("speed_scaling_factor", Float64)
        cls.slider = rospy.Publisher("sim/speed_slider", Float64, queue_size=1, latch=True)
        cls.targets = rospy.Publisher("target", PointStamped, queue_size=1)

    @classmethod
    def start(cls, *arguments, cell="cell.yaml", **options):
        environment = os.environ | {"ROS_MASTER_URI": f"http://127.0.0.1:{cls.relay.port}"}
        command = ["rosrun", "rl_agent_node", "rl_agent_node", f"_config:={cls.folder / cell}", *arguments]
        node = cls.enterClassContext(subprocess.Popen(command, env=environment, text=True, **options))
        cls.addClassCleanup(node.kill)
        return node

    def setUp(self):
        if Stops.node is None:
            Stops.node = self.start()

    def tearDown(self):
        super().tearDown()
        switch("arm/enable", False)
        wait_until(lambda: self.tool_speed < 1e-4)

    def kill_node(self):
        self.node.kill()
        self.node.wait()
        Stops.node = None
        wait_until(lambda: not self.targets.publish(PointStamped()) and not self.targets.get_num_connections())

    def enable(self):
        wait_until(self.targets.get_num_connections, 120)
        wait_until(lambda: switch("arm/enable", True)[0])

    def aim(self, point):
        self.targets.publish(stamped_point(np.array(point, dtype=float), rospy.Time(), "left_base_link"))

    def get_going(self, speed=0.2):
        self.enable()
        self.aim(SIDES[int(self.tool[1] > 0)])
        wait_until(lambda: self.tool_speed > speed)

    def slide(self, value):
        self.slider.publish(value)
        wait_until(lambda: abs(self.scalings[-1].data - value) < 1e-9)

    @property
    def tool_speed(self):
        states = self.states[-10:]
        times, joints = self.since(states[0].header.stamp.to_sec(), "position", states)
        return np.linalg.norm(np.subtract(*UR10.kinematics.tool_position(joints[[0, -1]]))) / np.ptp(times)

    @contextmanager
    def standing(self):
        """From the arm's rest until 1.5 s after the block, the tool moves less than 1 mm."""
        wait_until(lambda: self.tool_speed < 1e-4)
        start = self.let_pass(0.3)
        yield
        self.let_pass(1.5)
        tool = UR10.kinematics.tool_position(self.since(start, "position")[1])
        self.assertLess(np.linalg.norm(tool - tool[0], axis=1).max(), 1e-3)

    def assert_commanded_within_limits(self, since, set_points=None):
        states = [state for state in (set_points or self.set_points)[:] if state.header.stamp.to_sec() > since]
        times = np.array([state.header.stamp.to_sec() for state in states])
        joints = np.array([state.desired.positions for state in states])
        steps = np.diff(times)[:, None]
        accelerations = np.diff(np.diff(joints, axis=0) / steps, axis=0) / ((steps[1:] + steps[:-1]) / 2)
        speeds = np.linalg.norm(np.diff(UR10.kinematics.tool_position(joints), axis=0) / steps, axis=1)
        self.assertLessEqual(np.abs(accelerations).max(), 5)
        self.assertLessEqual(speeds.max(), 0.25)

    def check_halt(self, halt, resume, reason):
        start = self.now()
        self.get_going()
        self.assert_commanded_within_limits(start)
        halt()
        self.assert_reported(reason)
        with self.standing():
            self.let_pass(0.5)
            resume()
        start = self.now()
        self.get_going()
        self.assert_commanded_within_limits(start)

    def test_a_pause_is_not_continued(self):
        self.check_halt(lambda: self.slide(0), lambda: self.slide(1), "paused")

    def test_a_protective_stop_is_not_continued(self):
        stop = "sim/protective_stop"
        self.check_halt(lambda: switch(stop, True), lambda: switch(stop, False), "fault")

    def test_a_controller_that_starts_late_causes_no_lunge(self):
        self.get_going()
        switch("sim/run_program", False)
        self.assert_reported("fault")
        with self.standing():
            switch("sim/run_controller", False)
            switch("sim/run_program", True)
            wait_until(lambda: "controller is not running" in switch("arm/enable", True)[1])
            self.let_pass(0.5)
            switch("sim/run_controller", True)
        start = self.now()
        self.get_going()
        self.assert_commanded_within_limits(start)

    def test_a_reset_of_the_controller_is_a_fault(self):
        self.get_going()
        rospy.ServiceProxy("sim/reset_controller", Trigger)()
        start = self.now() + 0.02  # The jump to the measured joints is the driver's own.
        self.assert_reported("restarted")
        with self.standing():
            pass
        self.assert_commanded_within_limits(start)

    def test_a_slider_at_a_tenth_keeps_the_limits_and_the_lead(self):
        leads = []
        commands = rospy.Subscriber(
            CONTROLLER_TOPIC, JointTrajectory, lambda sent: leads.append(sent.header.stamp.to_sec() - rospy.get_time())
        )
        self.addCleanup(commands.unregister)
        self.addCleanup(self.slide, 1)
        self.slide(0.1)
        start = self.now()
        self.get_going(0.02)
        self.let_pass(2)
        wait_until(lambda: len(leads) >= 3)
        self.assertGreater(np.median(leads), 0.1)
        self.assert_reported("enabled")
        self.assert_commanded_within_limits(start)

    def test_without_the_master_the_arm_stops(self):
        self.get_going()
        self.relay.cut()
        try:
            self.assert_reported("master")
        finally:
            with self.standing():
                Stops.relay = Relay(self.relay.port)

    def test_a_stall_of_the_node_is_no_fault(self):
        self.get_going()
        self.node.send_signal(signal.SIGSTOP)
        self.let_pass(2)
        self.node.send_signal(signal.SIGCONT)
        wait_until(lambda: self.tool_speed > 0.1)
        self.assert_reported("enabled")

    def test_a_second_owner_is_refused_by_name(self):
        self.enable()
        evaluate = ["ur10-rl", "evaluate", "reach", "--sim", "ros_control", "--joint-prefix", "left_"]
        refused = subprocess.run(evaluate, capture_output=True, text=True, timeout=120)
        self.assertIn("driven by /rl_agent_node", refused.stderr)
        self.assertIn("driven by /rl_agent_node", self.start(stderr=subprocess.PIPE).communicate(timeout=120)[1])
        self.get_going()
        self.assertEqual(switch("arm/enable", False), (True, "disabled"))
        with self.standing():
            pass

    def test_the_cell_is_stated_and_an_empty_one_is_refused(self):
        self.enable()
        answer = switch("arm/enable", True)[1]
        for fact in (
            "no tool",
            "boxes: 1",
            "mounting_height 0.1",
            "max_tool_speed 0.25",
            "max_joint_acceleration 5",
        ):
            self.assertIn(fact, answer)
        (self.folder / "empty.yaml").touch()
        node = self.start("__ns:=other", cell="empty.yaml", stderr=subprocess.PIPE)
        self.assertIn("is empty", node.communicate(timeout=120)[1])

    def test_the_arm_stands_still_at_its_target_and_before_a_wall(self):
        self.enable()
        reached, distances = record("arm/target_reached", Bool), record("arm/target_distance", Float64)
        self.aim((0.6, 0.1, 0.7))
        wait_until(lambda: reached and reached[-1].data)
        self.let_pass(0.5)
        self.assertLess(np.linalg.norm(self.tool - (0.6, 0.1, 0.7)), 1e-3)
        self.assertLess(np.ptp(self.since(self.let_pass(1), "position")[1], axis=0).max(), 1e-6)
        self.aim((1.1, 0.1, 0.5))
        self.assert_reported("no progress")
        status = self.reports[-1].status[0]
        self.assertEqual((status.level, "box 1" in status.message), (status.WARN, True))
        with self.standing():
            self.aim((1.1, 0.1, 0.5))
        self.assertAlmostEqual(distances[-1].data, np.linalg.norm(self.tool - (1.1, 0.1, 0.5)), delta=0.01)
        self.assertFalse(reached[-1].data)
        self.aim((1.35, 0, 0.13))
        self.assert_reported("out of reach")

    def test_when_the_owner_is_dead_one_of_two_takes_over_and_refuses_an_unscaled_controller_s_low_slider(self):
        self.enable()
        self.kill_node()
        self.addCleanup(switch, "sim/scaled_controller", True)
        self.addCleanup(self.slide, 1)
        switch("sim/scaled_controller", False)
        topic = "_controller_topic:=pos_joint_traj_controller/command"
        rivals = {name: self.start(f"__name:={name}", topic, stderr=subprocess.PIPE) for name in ("one", "two")}
        wait_until(lambda: any(node.poll() for node in rivals.values()), 120)
        loser, winner = sorted(rivals, key=lambda name: rivals[name].poll() is None)
        self.assertIn(f"driven by /{winner}", rivals[loser].communicate()[1])
        Stops.node = rivals[winner]
        self.addCleanup(self.kill_node)
        self.enable()
        start = self.now()
        self.get_going()
        self.slide(0.3)
        self.assert_reported("ignores the speed slider")
        self.assertFalse(switch("arm/enable", True)[0])
        with self.standing():
            self.slide(1)
        self.assert_commanded_within_limits(start, self.unscaled_set_points)


def prefixed_description():
    return describe_robot(Scene.of(Cell())).replace('name="', 'name="left_').replace('link="', 'link="left_')


if __name__ == "__main__":
    rospy.init_node("stops_test")
    rostest.rosrun("rl_agent_node", "stops", Stops)
