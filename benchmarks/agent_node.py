"""rl_agent_node on Gazebo in real time: its rate, its latency, and how still it rests. Needs the workspace sourced."""

import os
import signal
import subprocess
import time

import numpy as np
import rosgraph
import rospy
import tyro
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from gazebo_lockstep.supervisor import free_port
from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import record, wait_until
from ur10_reach_env import load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.guard.settings import CONTROLLER_TOPIC
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.ros.testing import by_joint
from ur10_reach_env.tasks.base import UNSEEN_SEED

UR10 = load_robot("ur10")
LAST_SECOND = slice(-125, None)


def measure(policy: str, targets: int, seconds_each: float) -> None:
    settings = load_policy(policy).settings
    rospy.wait_for_service("arm/home", 90)
    states, reports = record("joint_states", JointState), record("/diagnostics", DiagnosticArray)
    commands = record(CONTROLLER_TOPIC, JointTrajectory)
    aim = rospy.Publisher("target", PointStamped, queue_size=1)
    wait_until(aim.get_num_connections)
    misses, speeds, start, wall_start = [], [], rospy.get_time(), time.monotonic()
    for target in (
        EnvSettings.parse({"task": settings.task})
        .make_task()
        .region.sample(np.random.default_rng(UNSEEN_SEED), targets)
    ):
        aim.publish(stamped_point(target, rospy.Time()))
        rospy.sleep(seconds_each)
        tool = UR10.kinematics.tool_position(by_joint(states[-1], "position")[None])
        misses.append(np.linalg.norm(tool - target))
        speeds.append(np.abs([state.velocity for state in states[LAST_SECOND]]).max())
    simulated, wall = rospy.get_time() - start, time.monotonic() - wall_start
    values = {pair.key: pair.value for pair in reports[-1].status[0].values}
    rate = (len(commands) - 1) / (commands[-1].header.stamp - commands[0].header.stamp).to_sec()
    print(f"{simulated:.0f} simulated seconds at {simulated / wall:.3f} times real time")
    print(
        f"{rate:.3f} commands/s of {settings.action_cycle_rate:g}; {values['late_cycles']} of {values['cycles']} late"
    )
    median, p99 = (1000 * float(values[f"latency_{name}"]) for name in ("median", "p99"))
    print(f"observation to command: median {median:.2f} ms, 99th percentile {p99:.2f} ms")
    print(f"last second at each target: fastest joint {np.round(speeds, 4)} rad/s, miss {np.round(misses, 4)} m")


def main(policy: str = "catch", targets: int = 15, seconds_each: float = 4, delay: float = 0.035) -> None:
    port = free_port()
    os.environ["ROS_MASTER_URI"] = f"http://127.0.0.1:{port}"
    command = ["roslaunch", "-p", str(port), "rl_agent_node", "agent.launch", f"policy:={policy}", f"delay:={delay}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as launch:
        try:
            wait_until(lambda: rosgraph.is_master_online() and rospy.has_param("/use_sim_time"))
            rospy.init_node("benchmark", argv=[], disable_signals=True)
            measure(policy, targets, seconds_each)
        finally:
            launch.send_signal(signal.SIGINT)


if __name__ == "__main__":
    tyro.cli(main)
