#!/usr/bin/env python3
import threading

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PoseStamped
from visualization_msgs.msg import Marker, MarkerArray

from rl_base.ros.testing import wait_until
from ur10_reach_env.ros.deployment import agent_task
from ur10_reach_env.ros.messages import marker
from ur10_reach_env.ros.testing import ArmTest, stamped_pose
from ur10_reach_env.scene.distances import Spheres

DOWN = (0.707, -0.707, 0, 0)
PLACE, RADIUS = np.array([0.7, 0.1, 0.35]), 0.08


def sphere(place=(-1, 1, 1), number=0, frame="base_link", kind=Marker.SPHERE, age=0.0):
    message = marker("test", kind, place, 2 * RADIUS, (1, 1, 1, 1), frame)
    message.id, message.header.stamp = number, rospy.Time.now() - rospy.Duration(age)
    return message


class Avoid(ArmTest):
    @classmethod
    def setUpClass(cls):
        rospy.wait_for_service("arm/home", 120)
        super().setUpClass()
        cls.plant = agent_task("avoid", {})[0].plant
        cls.poses = rospy.Publisher("target_pose", PoseStamped, queue_size=1)
        cls.obstacles = rospy.Publisher("obstacles", MarkerArray, queue_size=10, tcp_nodelay=True)
        wait_until(lambda: cls.poses.get_num_connections() == 2 and cls.obstacles.get_num_connections())
        cls.feed(list)
        cls.done = threading.Event()
        cls.addClassCleanup(cls.done.set)
        threading.Thread(target=cls.publish, daemon=True).start()

    @classmethod
    def feed(cls, markers):
        cls.markers = staticmethod(markers)

    @classmethod
    def publish(cls):
        while not cls.done.wait(0.02):
            if (markers := cls.markers()) is not None:
                cls.obstacles.publish(markers)

    def distance(self, place):
        return np.linalg.norm(self.plant.tip_position(self.joints[None])[0] - place)

    def test_it_leaves_its_target_to_dodge_and_comes_back(self):
        def place(time):
            return PLACE + np.array([0, 0.8, 0.05]) + np.outer(time - start, [0, -0.3, 0])

        self.poses.publish(stamped_pose(PLACE, DOWN))
        wait_until(lambda: self.distance(PLACE) < 0.003)
        self.let_pass(1)
        start = self.now()
        self.feed(lambda: [sphere(place(rospy.get_time())[0])])
        self.let_pass(5)
        times, joints = self.since(start, "position")
        spheres = Spheres(place(times)[:, None], np.zeros((len(times), 1, 3)), np.full((len(times), 1), RADIUS))
        gaps, _ = self.plant.collision_spheres.passing(
            self.plant.collision_spheres.centres(self.plant.kinematics.frames(joints)), spheres
        )
        self.assertGreater(gaps.size.min(), 0)
        wait_until(lambda: self.distance(PLACE) < 0.005)

    def test_a_feed_that_cannot_be_trusted_stops_the_arm_for_good(self):
        for markers, reason in (
            (lambda: None, "stale"),
            (lambda: [sphere((np.nan, 0, 0))], "not finite"),
            (lambda: [sphere(kind=Marker.CUBE)], "another shape"),
            (lambda: [sphere(frame="camera")], "no transform"),
            (lambda: [sphere(number=number) for number in range(17)], "there are 17"),
            (lambda: [sphere(age=1)], "s old"),
        ):
            self.feed(lambda: [sphere()])
            self.let_pass(0.3)
            bearing = self.joints[0] - np.copysign(2, self.joints[0])
            self.poses.publish(stamped_pose(target := (0.7 * np.cos(bearing), 0.7 * np.sin(bearing), 0.4), DOWN))
            wait_until(lambda: self.base_speed > 0.3)
            self.feed(markers)
            self.assert_reported(reason)
            self.feed(lambda: [sphere()])
            self.let_pass(0.4)
            self.assert_rests(0.2)
            self.assertGreater(self.distance(target), 0.1)


if __name__ == "__main__":
    rospy.init_node("avoid_test")
    rostest.rosrun("rl_agent_node", "avoid", Avoid)
