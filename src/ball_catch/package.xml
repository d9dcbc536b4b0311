<?xml version="1.0"?>
<package format="3">
  <name>ball_catch</name>
  <version>0.3.0</version>
  <description>The catching demo: its judge, its launch file and its RViz view.</description>
  <maintainer email="maintainers@ur10-rl.invalid">The ur10-rl maintainers</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>ball_trajectory</exec_depend>
  <exec_depend>gazebo_lockstep</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rl_agent_node</exec_depend>
  <exec_depend>rl_base</exec_depend>
  <exec_depend>rl_training</exec_depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>ur10_reach_env</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <test_depend>rostest</test_depend>
</package>
