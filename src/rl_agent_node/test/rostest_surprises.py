#!/usr/bin/env python3
"""What a real arm's node must not believe, and what must not set its arm off. The first test leaves the arm's start."""

import os
import re
import subprocess

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped, Quaternion, Transform, TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import wait_until
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.ros.master import SIMULATED
from ur10_reach_env.ros.messages import marker
from ur10_reach_env.ros.testing import ArmTest, switch
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

URDF = describe_robot(Scene.of(Cell()))
NODE = ["rosrun", "rl_agent_node", "rl_agent_node", "_max_tool_speed:=2", "_reset_speed:=1"]
FAR = np.array([0.6, 0.5, 0.6])


def refusal(*command, namespace="/"):
    environment = os.environ | {"ROS_NAMESPACE": namespace}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120).stderr


class Surprises(ArmTest):
    def setUp(self):
        rospy.set_param("robot_description", URDF)
        self.targets = self.publisher("target", PointStamped, latch=True)

    def publisher(self, topic, kind, **options):
        publisher = rospy.Publisher(topic, kind, queue_size=1, **options)
        self.addCleanup(publisher.unregister)
        return publisher

    def repeat(self, topic, message):
        """Until the timer that it gives is shut down. `message` gets the time."""
        publisher = self.publisher(topic, type(message(rospy.Time())))
        timer = rospy.Timer(rospy.Duration(0.02), lambda _: publisher.publish(message(rospy.Time.now())))
        self.addCleanup(timer.join)
        self.addCleanup(timer.shutdown)
        return timer

    def start(self):
        node = self.enterContext(subprocess.Popen(NODE))
        self.addCleanup(node.terminate)
        rospy.wait_for_service("arm/home", 120)
        wait_until(lambda: switch("arm/enable", True)[0])

    def aim(self, point, stamp=0.0, frame="base_link"):
        self.targets.publish(stamped_point(point, rospy.Time.from_sec(stamp), frame))

    def test_a_detour_for_a_near_target_needs_leave(self):
        self.start()
        detour, before = rospy.ServiceProxy("arm/detour", Trigger), self.joints
        self.assertFalse(detour().success)
        self.aim(target := self.kinematics.tool_position((before + 0.055 * np.eye(6)[0])[None])[0])
        self.assert_reported("call arm/detour")
        self.assert_rests()
        np.testing.assert_allclose(self.joints, before, atol=1e-3)
        self.assertTrue(detour().success)
        wait_until(lambda: self.joints[0] < 4 and np.linalg.norm(self.tool - target) < 0.005, 120)
        self.assertFalse(detour().success)

    def test_a_target_from_before_the_node_moves_nothing(self):
        self.aim(FAR)
        self.start()
        self.assert_reported("older than this node")
        self.aim(FAR, frame="nowhere")
        self.assert_reported("no transform")
        self.aim(FAR, stamp=0.001)
        self.assert_reported("older than this node")
        self.assert_rests()
        self.aim(FAR, stamp=rospy.get_time())
        wait_until(lambda: np.linalg.norm(self.tool - FAR) < 0.01)

    def test_a_frame_whose_tf_has_stopped_is_not_trusted(self):
        self.start()
        pose = Transform(rotation=Quaternion(w=1))
        frames = self.repeat("/tf", lambda now: TFMessage([TransformStamped(Header(0, now, "base_link"), "eye", pose)]))
        self.repeat("obstacles", lambda _: MarkerArray([marker("", Marker.SPHERE, (-2, 0, 2), 0.1, (1,) * 4, "eye")]))
        self.let_pass(1)
        wait_until(lambda: self.reports[-1].status[0].message == "enabled")
        frames.shutdown()
        self.assert_reported("'eye' is more than 0.5 s off")

    def test_a_sphere_with_no_lifetime_stays_beside_another_sender_s_of_the_same_name(self):
        self.start()
        elsewhere = "{header: {frame_id: base_link}, type: 2, pose: {position: {z: 3}}, scale: {x: 1, y: 1, z: 1}}"
        command = ["rostopic", "pub", "-r", "20", "obstacles", "visualization_msgs/MarkerArray", f"[{elsewhere}]"]
        self.addCleanup(self.enterContext(subprocess.Popen(command)).terminate)
        rospy.wait_for_message("obstacles", MarkerArray, 60)
        listed = [marker("", Marker.SPHERE, target := self.tool + np.array([0, 0, -0.25]), 0.1, (1,) * 4)]
        self.repeat("obstacles", lambda _: MarkerArray(listed))
        self.let_pass(1.5)
        listed.clear()
        self.let_pass(1)
        self.aim(target)
        self.assert_reported("no progress")
        self.assertGreater(np.linalg.norm(self.tool - target), 0.06)

    def test_no_simulation_is_launched_beside_a_driver(self):
        self.addCleanup(rospy.set_param, "/use_sim_time", True)
        rospy.delete_param("/use_sim_time")
        before = rospy.get_param("/")
        for launch in (
            ("rl_agent_node", "agent.launch", "sim:=mujoco"),
            ("ur10_reach_env", "robot_server.launch", "rviz_gui:=true"),
            ("ur10_reach_env", "train.launch", "rviz:=true"),
        ):
            self.assertIn("/driver is a driver on this ROS master", refusal("roslaunch", *launch))
        self.assertEqual(rospy.get_param("/"), before)

    def test_a_clock_that_stands_is_refused(self):
        self.assertIn("/use_sim_time is true, but nothing publishes /clock", refusal(*NODE, "/clock:=/no_clock"))

    def test_a_description_that_has_changed_is_not_enabled(self):
        self.start()
        switch("arm/enable", False)
        rospy.set_param("robot_description", re.sub('velocity="[^"]*"', 'velocity="0.1"', URDF))
        self.assertIn("robot_description has changed", switch("arm/enable", True)[1])

    def test_another_driver_needs_its_own_description_and_velocities_and_gets_its_own_status(self):
        def state(now):
            return JointState(Header(stamp=now), JOINTS, self.joints, velocities, [])

        velocities = []
        self.repeat("/other/joint_states", state)
        self.addCleanup(rospy.delete_param, "/other")
        rospy.set_param("/other/robot_description", URDF + SIMULATED)
        self.assertIn("was set for a simulated arm", refusal(*NODE, namespace="/other"))
        rospy.set_param("/other/robot_description", URDF)
        self.assertIn("have no velocities", refusal(*NODE, namespace="/other"))
        velocities += [0] * 6
        self.addCleanup(self.enterContext(subprocess.Popen([*NODE, "__ns:=/other"])).terminate)
        wait_until(lambda: self.reports and self.reports[-1].status[0].name == "other/arm: guard")


if __name__ == "__main__":
    rospy.init_node("surprises_test")
    rostest.rosrun("rl_agent_node", "surprises", Surprises)
