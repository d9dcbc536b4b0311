<?xml version="1.0"?>
<package format="3">
  <name>ur10_studies</name>
  <version>0.3.0</version>
  <description>Experiments over seeds, and searches for better settings.</description>
  <maintainer email="maintainers@ur10-rl.invalid">The ur10-rl maintainers</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>rl_base</exec_depend>
  <exec_depend>rl_classics</exec_depend>
  <exec_depend>rl_training</exec_depend>
  <exec_depend>ur10_reach_env</exec_depend>
</package>
