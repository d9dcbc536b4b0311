<?xml version="1.0"?>
<package format="3">
  <name>gazebo_lockstep</name>
  <version>0.3.0</version>
  <description>A Gazebo plugin that advances the world on request, and its Python client.</description>
  <maintainer email="maintainers@ur10-rl.invalid">The ur10-rl maintainers</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>catkin</buildtool_depend>
  <depend>libgazebo11-dev</depend>
  <exec_depend>python3-numpy</exec_depend>
</package>
