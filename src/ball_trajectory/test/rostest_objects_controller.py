#!/usr/bin/env python3
import unittest

import numpy as np
import rosgraph
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from ball_trajectory.scenarios import load_scenario
from rl_base.ros.testing import record, wait_until
from rl_base.transforms import position_of


class OnSimulatedTime(unittest.TestCase):
    def run_clock_until(self, condition):
        def tick():
            self.now += rospy.Duration(0.004)
            self.clock.publish(self.now)
            return condition()

        wait_until(tick)

    def test_it_plays_the_seeded_throws_when_asked_or_periodically(self):
        self.clock, self.now = rospy.Publisher("/clock", Clock, queue_size=100), rospy.Time(1000)
        seen, truth = record("ball/position", PointStamped), record("ball/truth", PointStamped)
        unasked = record("unasked/ball/truth", PointStamped)
        # A node offers its service only once it has seen the clock run.
        self.run_clock_until(lambda: "/ball/throw" in dict(rosgraph.Master("test").getSystemState()[2]))
        self.run_clock_until(lambda: sum(each.point.x == 5.3 for each in unasked) >= 2)
        starts = [each.header.stamp for each in unasked if each.point.x == 5.3]
        assert (starts[1] - starts[0]).to_sec() >= 1.5
        assert not truth

        throw = rospy.ServiceProxy("ball/throw", Trigger)
        expected = load_scenario("hard").throws(1, seed=5)
        kept, ticks = np.isfinite(expected.samples[0, :, 0]), int(expected.end_time[0] * 100) + 1
        assert throw().success
        assert throw().message == "a ball is still in flight"
        self.run_clock_until(lambda: len(truth) == ticks and len(seen) == kept.sum())
        start = truth[0].header.stamp
        assert [(each.header.stamp - start).to_nsec() for each in seen] == list(np.flatnonzero(kept) * 10**7)
        np.testing.assert_allclose([position_of(each) for each in seen], expected.samples[0, kept])
        np.testing.assert_allclose([position_of(each) for each in truth], expected.path[0, :ticks])

        assert throw().success
        self.now = rospy.Time(10)
        self.run_clock_until(lambda: throw().success)
        self.run_clock_until(lambda: throw().message == "all 3 balls were thrown")
        wait_until(lambda: truth[-1].header.stamp < start)


if __name__ == "__main__":
    rospy.init_node("test")
    rostest.rosrun("ball_trajectory", "objects_controller", OnSimulatedTime)
