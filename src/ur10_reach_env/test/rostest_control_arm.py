#!/usr/bin/env python3
"""The ros_control arm takes the robot server's Gazebo for a real robot here."""

import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import gymnasium
import numpy as np
import rospy
import rostest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from rl_base.ros.testing import record, wait_until
from ur10_reach_env import load_policy
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.ros.control_arm import RosControlArm
from ur10_reach_env.ros.testing import ArmTest, switch
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot
from ur10_reach_env.server.serving import serving
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.tasks.registry import TASKS

UR10 = load_robot("ur10")
PERIOD = 0.08
POSE = np.array(TASKS["catch"].start)
BRISK = {"max_tool_speed": 5, "max_joint_acceleration": 14, "mounting_height": 1, "reset_speed": 1}
FIRST = np.arange(1)


def enable():
    wait_until(lambda: switch("arm/enable", True)[0])


def make_arm(**settings):
    return closing(
        RosControlArm(RealArmSettings.among(settings.items()), Scene.of(Cell.among(settings.items())), 1, PERIOD)
    )


class Stops(ArmTest):
    """Each cause strikes while the base turns at full speed."""

    def setUp(self):
        self.arm = self.enterContext(make_arm(**BRISK))
        self.velocity = np.array([[UR10.speed[0] * (-1 if self.joints[0] > 0 else 1), 0, 0, 0, 0, 0]])
        self.done = threading.Event()
        enable()
        self.turning = self.enterContext(ThreadPoolExecutor()).submit(self.turn)
        self.addCleanup(self.done.set)

    def turn(self):
        while not self.done.is_set():
            self.arm.step(Reference(POSE[None], self.velocity))

    def check(self, cause, reason):
        self.assert_stops(cause, 0.95 * UR10.speed[0], PERIOD)
        self.assert_reported(reason)

    def check_fault(self, cause, reason):
        self.check(cause, reason)
        self.assertIsInstance(self.turning.exception(60), ArmStoppedError)
        self.assertIn(reason, str(self.turning.exception()))

    def check_rehearsed(self, service, faulty, reason):
        self.addCleanup(switch, service, not faulty)
        self.check_fault(lambda: switch(service, faulty), reason)
        self.assertFalse(switch("arm/enable", True)[0])
        switch(service, not faulty)
        self.assert_rests(1)  # By then a paused controller's clock is at full rate again.
        self.assertRaisesRegex(ArmStoppedError, reason, self.turn)
        enable()
        before = self.joints[0]
        for _ in range(4):
            self.arm.step(Reference(POSE[None], -self.velocity))
        wait_until(lambda: abs(self.joints[0] - before) > 0.02)

    def test_stale_joint_states(self):
        self.check_rehearsed("sim/drop_joint_states", True, "stale")

    def test_frozen_joint_states(self):
        self.check_rehearsed("sim/freeze_joint_states", True, "frozen")

    def test_a_stopped_program(self):
        self.check_rehearsed("sim/run_program", False, "program is not running")

    def test_a_protective_stop(self):
        self.check_rehearsed("sim/protective_stop", True, "protective stop")

    def test_a_caller_that_ends_at_a_protective_stop_leaves_no_plan_behind(self):
        self.addCleanup(switch, "sim/protective_stop", False)
        wait_until(lambda: self.base_speed > 1.5)
        switch("sim/protective_stop", True)
        self.assertIsInstance(self.turning.exception(60), ArmStoppedError)
        self.arm.close()
        self.let_pass(0.3)
        before = self.tool
        switch("sim/protective_stop", False)
        self.let_pass(1.2)
        self.assertLess(np.linalg.norm(self.tool - before), 1e-3)

    def test_implausible_joint_states(self):
        publisher = rospy.Publisher("joint_states", JointState, queue_size=1)
        self.addCleanup(publisher.unregister)
        wait_until(lambda: publisher.get_num_connections() == 2)  # The arm and robot_state_publisher.
        message = JointState(name=JOINTS, position=[np.nan] * 6, velocity=[0] * 6)
        self.check_fault(lambda: publisher.publish(message), "implausible")

    def test_a_nan_command(self):
        # A new array: the other thread may be in the middle of a step with the old one.
        self.check_fault(lambda: setattr(self, "velocity", np.full((1, 6), np.nan)), "NaN")

    def test_disabling(self):
        self.check_fault(lambda: switch("arm/enable", False), "disabled")

    def test_an_unreachable_target(self):
        self.check(lambda: self.arm.aim(np.array([[2.0, 0, 0]])), "out of reach")
        self.arm.aim(np.array([[1.0, 0, 0]]))
        wait_until(lambda: self.base_speed > 0.5)


class Routes(ArmTest):
    def test_the_arm_moves_only_once_enabled_and_then_slowly(self):
        self.let_pass(0.5)
        # With the longest lead, since the controller hurries after a command that a busy machine has held up.
        with make_arm(mounting_height=1, enable_timeout=0, command_lead=0.2) as arm:
            goal = self.joints + np.array([0.4, 0, 0, 0, 0.2, 0])
            self.assertTrue(arm.real)
            self.assert_reported("disabled: call arm/enable")
            self.assertRaisesRegex(ArmStoppedError, "arm/enable", arm.reset, FIRST, goal[None])
            self.assertRaisesRegex(ArmStoppedError, "arm/enable", arm.step, Reference(goal[None], np.ones((1, 6))))
            self.assert_rests()
            enable()
            start = self.now()
            np.testing.assert_allclose(arm.reset(FIRST, goal[None]).position[0], goal, atol=2e-3)
            times, joints = self.since(start, "position")
            way = np.linalg.norm(np.diff(arm.kinematics.tool_position(joints[::10]), axis=0), axis=1)
            self.assertTrue(0.15 < (way / np.diff(times[::10])).max() <= 0.25)

    def test_the_catching_pose_needs_the_mounting_height(self):
        with make_arm() as arm:
            self.assertRaisesRegex(ValueError, "mounting_height", arm.reset, FIRST, POSE[None])

    def test_speed_scaling_slows_a_motion_and_keeps_its_end(self):
        slider, scalings = (
            rospy.Publisher("sim/speed_slider", Float64, queue_size=1),
            record("speed_scaling_factor", Float64),
        )
        wait_until(slider.get_num_connections)

        def slide(value):
            slider.publish(value)
            wait_until(lambda: scalings and abs(scalings[-1].data - value) < 1e-9)

        self.addCleanup(slide, 1.0)
        with make_arm(**BRISK) as arm:
            enable()
            slide(0.4)
            start, goal = self.now(), self.joints + np.array([1.5, 0, 0, 0, 0, 0])
            np.testing.assert_allclose(arm.reset(FIRST, goal[None]).position[0], goal, atol=2e-3)
            fastest = np.percentile(self.since(start, "velocity")[1][:, 0], 90)
            self.assertTrue(0.3 < fastest / UR10.speed[0] < 0.42, fastest)
            slide(0.0)
            self.assert_reported("paused")

    def test_another_robot_is_refused(self):
        self.addCleanup(rospy.set_param, "robot_description", rospy.get_param("robot_description"))
        rospy.set_param("robot_description", describe_robot(Scene.of(Cell(robot="ur10e"))))
        self.assertRaisesRegex(ValueError, "is of a UR10e", make_arm)

    def describe_a_lamp(self):
        urdf = rospy.get_param("robot_description")
        self.addCleanup(rospy.set_param, "robot_description", urdf)
        lamp = (
            '<link name="lamp"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>'
            '<joint name="lamp" type="fixed"><origin xyz="0 -0.8 0.8"/><parent link="base_link"/><child link="lamp"/>'
            "</joint></robot>"
        )
        rospy.set_param("robot_description", urdf.replace("</robot>", lamp))

    def test_only_the_guard_gets_the_described_shapes(self):
        self.describe_a_lamp()
        with make_arm(**BRISK) as arm:
            self.assertEqual(arm.scene.obstacles, ())
            self.assertRaisesRegex(ValueError, "is in lamp", arm.guard.check_target, np.array([0, -0.8, 0.8]))
            enable()
            self.assertIn("From robot_description: lamp.", switch("arm/enable", True)[1])

    def test_the_robot_server_draws_the_described_shapes(self):
        self.describe_a_lamp()
        settings = ["__name:=viewed_server", "_real_robot:=true", "_rviz_gui:=true", "_server_port:=0"]
        with subprocess.Popen(["rosrun", "ur10_reach_env", "robot_server", *settings, "cell:=served_cell"]) as server:
            try:
                cell = rospy.wait_for_message("served_cell", MarkerArray, 90)
            finally:
                server.send_signal(signal.SIGINT)
        self.assertIn("lamp", [marker.ns for marker in cell.markers])

    def test_only_the_named_simulator_goes_without_an_enable(self):
        with make_arm(mounting_height=1, simulator="robot_server") as arm:
            self.assertEqual((arm.enabled, arm.real), (True, False))
        driver = rospy.Publisher("joint_states", JointState, queue_size=1)
        self.addCleanup(driver.unregister)
        self.assertRaisesRegex(ConnectionError, "may be real", make_arm, simulator="robot_server")

    def test_a_simulated_arm_that_still_brakes_is_waited_for(self):
        with make_arm(mounting_height=1, simulator="robot_server", max_joint_acceleration=1) as arm:
            velocity = np.array([[-np.sign(self.joints[0]) or 1, 0, 0, 0, 0, 0]])
            while self.base_speed < 0.9:
                arm.step(Reference(POSE[None], velocity))
        with make_arm(mounting_height=1, simulator="robot_server") as arm:
            self.assertTrue(arm.enabled)

    def test_exploration_needs_its_flag(self):
        with self.assertRaisesRegex(ValueError, "allow_exploration"):
            gymnasium.make("ur10_reach_env:UR10Reach-v0", sim="ros_control")

    def test_a_grpc_client_passes_the_guard(self):
        settings = ServerSettings.parse(
            {"real_robot": True, "task": "catch", "server_port": 0, "enable_timeout": 0, **BRISK}
        )
        with serving(settings) as server, load_policy("catch").make_env(sim="remote", address=server.address) as env:
            self.assertRaisesRegex(OSError, "arm/enable", env.unwrapped.reset)
            enable()
            observation, _ = env.reset(options={"target": (0.7, 0.4, 0)})
            policy, ended = load_policy("catch"), False
            while not ended:
                observation, _, terminated, truncated, info = env.step(policy(observation))
                ended = terminated or truncated
            self.assertTrue(info["is_success"])

    def test_the_command_line_waits_for_the_enable(self):
        options = [text for name, value in BRISK.items() for text in (f"--{name.replace('_', '-')}", str(value))]
        command = ["ur10-rl", "evaluate", "catch", "--sim", "ros_control", "--episodes", "2", "--json", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            self.addCleanup(process.kill)
            enable()
            self.assertEqual(json.loads(process.communicate(timeout=120)[0])["success_rate"], 1)


if __name__ == "__main__":
    rospy.init_node("control_arm_test")
    rostest.rosrun("ur10_reach_env", "control_arm", "rostest_control_arm")
