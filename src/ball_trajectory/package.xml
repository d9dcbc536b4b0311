<?xml version="1.0"?>
<package format="3">
  <name>ball_trajectory</name>
  <version>0.3.0</version>
  <description>Throws, recorded flights and the predictors of where a ball comes down.</description>
  <maintainer email="maintainers@ur10-rl.invalid">The ur10-rl maintainers</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rl_base</exec_depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <test_depend>rosgraph_msgs</test_depend>
  <test_depend>rostest</test_depend>
</package>
