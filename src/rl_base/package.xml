<?xml version="1.0"?>
<package format="3">
  <name>rl_base</name>
  <version>0.3.0</version>
  <description>What every package needs: settings, files, tables, frames and the start of a node.</description>
  <maintainer email="maintainers@ur10-rl.invalid">The ur10-rl maintainers</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
</package>
