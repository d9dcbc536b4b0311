"""rl_agent_node on Gazebo in real time: its rate, its latency, and how near it comes. Needs the workspace sourced."""

import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import rosgraph
import rospy
import tyro
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from benchmarks.timing import launched
from rl_base.ros.testing import record, wait_until
from ur10_reach_env import load_policy
from ur10_reach_env.guard.settings import CONTROLLER_TOPIC
from ur10_reach_env.mdp.task import UNSEEN_SEED
from ur10_reach_env.robots.geometry import quaternion_of
from ur10_reach_env.ros.messages import marker
from ur10_reach_env.ros.testing import by_joint, stamped_pose

ARM = np.arange(1)
FEED_S = 1 / 30


def measure(policy: str, targets: int) -> None:
    """The task's own episodes, each until the node tells of the arrival or its time is up."""
    task, rng = load_policy(policy).task, np.random.default_rng(UNSEEN_SEED)
    rospy.wait_for_service("arm/home", 90)
    states, reports = record("joint_states", JointState), record("/diagnostics", DiagnosticArray)
    commands, reached = record(CONTROLLER_TOPIC, JointTrajectory), record("arm/target_reached", Bool)
    aim = rospy.Publisher("target_pose", PoseStamped, queue_size=1)
    obstacles = rospy.Publisher("obstacles", MarkerArray, queue_size=1, tcp_nodelay=True)
    wait_until(lambda: aim.get_num_connections() and obstacles.get_num_connections())
    task.seed(rng)
    misses, start, wall_start = [], rospy.get_time(), time.monotonic()
    for number in range(targets):
        task.resample(ARM, {})
        task.begin(ARM, by_joint(states[-1], "position")[None], rng)
        goal, began, told = task.goal(np.zeros(1)), rospy.get_time(), len(reached)
        turn = (0, 0, 0, 1) if goal.rotation is None else quaternion_of(goal.rotation)[0]
        aim.publish(stamped_pose(goal.position[0], turn))
        while (elapsed := rospy.get_time() - began) < task.episode_s:
            if spheres := task.goal(np.array([elapsed])).spheres:
                seen = zip(spheres.position[0], spheres.radius[0], strict=True)
                markers = [marker(f"{number} {r}", Marker.SPHERE, at, 2 * r, (1, 1, 1, 1)) for at, r in seen]
                obstacles.publish([Marker(action=Marker.DELETEALL), *markers])
            elif reached[told:] and reached[-1].data:
                break
            rospy.sleep(FEED_S)
        misses.append(np.linalg.norm(task.plant.tip_position(by_joint(states[-1], "position")[None]) - goal.position))
    simulated, wall = rospy.get_time() - start, time.monotonic() - wall_start
    values = {pair.key: pair.value for pair in reports[-1].status[0].values}
    interval = np.median(np.diff([command.header.stamp.to_sec() for command in commands]))
    median, p99 = (1000 * float(values[f"latency_{name}"]) for name in ("median", "p99"))
    print(f"{policy}: {simulated:.0f} simulated seconds at {simulated / wall:.3f} times real time")
    print(f"  {1 / interval:.3f} commands/s in motion; {values['late_cycles']} of {values['cycles']} late")
    print(f"  observation to command: median {median:.2f} ms, 99th percentile {p99:.2f} ms")
    print(f"  misses {np.round(misses, 4)} m")


def launch_and_measure(policy: str, targets: int, delay: float) -> None:
    with launched(f"rl_agent_node agent.launch policy:={policy} delay:={delay}"):
        wait_until(lambda: rosgraph.is_master_online() and rospy.has_param("/use_sim_time"))
        rospy.init_node("benchmark", argv=[], disable_signals=True)
        measure(policy, targets)
        rospy.signal_shutdown("measured")


def main(policies: tuple[str, ...] = ("reach", "pose", "avoid"), targets: int = 6, delay: float = 0.035) -> None:
    for policy in policies:  # A process can be a node only once.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(launch_and_measure, policy, targets, delay).result()


if __name__ == "__main__":
    tyro.cli(main)
