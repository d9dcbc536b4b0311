<?xml version="1.0"?>
<package format="3">
  <name>rl_classics</name>
  <version>0.3.0</version>
  <description>Gridworld, the pendulum and CartPole, with their agents and studies.</description>
  <maintainer email="maintainers@ur10-rl.invalid">The ur10-rl maintainers</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>catkin</buildtool_depend>
  <exec_depend>rl_base</exec_depend>
  <exec_depend>rl_training</exec_depend>
</package>
