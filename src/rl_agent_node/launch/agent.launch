<launch>
  <!-- rl_agent_node and the arm that it drives. An argument that is unset leaves the choice to the node. -->
  <arg name="sim" default="gazebo" doc="gazebo or mujoco starts a simulator; ros_control takes the driver that runs"/>
  <arg name="policy" default="reach" doc="A shipped policy (reach, pose, avoid), a run folder or a policy file"/>
  <arg name="action_cycle_rate" default="unset" doc="Actions a second; by default as the policy was trained"/>
  <arg name="config" default="unset" doc="A YAML file with the cell and any other settings"/>
  <arg name="robot" default="unset" doc="The UR model; by default the cell's, the real arm's or the policy's"/>
  <arg name="task" default="unset" doc="FILE.py, if the policy is for a task of your own"/>
  <arg name="max_tool_speed" default="unset" doc="In m/s; 0.25 on a real arm"/>
  <arg name="max_joint_acceleration" default="unset" doc="In rad/s²; 5 on a real arm"/>
  <arg name="mounting_height" default="unset" doc="Of the base above the floor, in m; 0 on a real arm"/>
  <arg name="controller_topic" default="unset" doc="Where the trajectory controller takes its commands"/>
  <arg name="joint_prefix" default="unset" doc="What stands before the names of joints and links in robot_description"/>
  <arg name="gui" default="unset" doc="Show the simulated arm in gzclient"/>
  <arg name="real_time_factor" default="unset" doc="Simulated seconds a second, at most"/>
  <arg name="control_rate" default="unset" doc="Of the simulated driver, 125 or 500 Hz; by default the robot's"/>
  <arg name="delay" default="unset" doc="Of the simulated arm's commands, in s"/>
  <arg name="speed_scaling" default="unset" doc="The simulated teach pendant's slider, from 0 to 1"/>

  <include unless="$(eval sim == 'ros_control')" file="$(find ur10_reach_env)/launch/robot_server.launch">
    <arg name="mode" value="driver"/>
    <arg name="sim" value="$(arg sim)"/>
    <arg name="policy" value="$(arg policy)"/>
    <arg name="config" value="$(arg config)"/>
    <arg name="robot" value="$(arg robot)"/>
    <arg name="task" value="$(arg task)"/>
    <arg name="mounting_height" value="$(arg mounting_height)"/>
    <arg name="control_rate" value="$(arg control_rate)"/>
    <arg name="gui" value="$(arg gui)"/>
    <arg name="real_time_factor" value="$(arg real_time_factor)"/>
    <arg name="delay" value="$(arg delay)"/>
    <arg name="speed_scaling" value="$(arg speed_scaling)"/>
  </include>

  <node name="rl_agent_node" pkg="rl_agent_node" type="rl_agent_node" output="screen" required="true" clear_params="true">
    <env name="OMP_NUM_THREADS" value="1"/>
    <param name="directory" type="str" value="$(env PWD)"/>
    <param unless="$(eval sim == 'ros_control')" name="simulator" value="robot_server"/>
    <param name="policy" type="str" value="$(arg policy)"/>
    <param name="action_cycle_rate" value="$(arg action_cycle_rate)"/>
    <param name="config" type="str" value="$(arg config)"/>
    <param name="robot" type="str" value="$(arg robot)"/>
    <param name="task" type="str" value="$(arg task)"/>
    <param name="max_tool_speed" value="$(arg max_tool_speed)"/>
    <param name="max_joint_acceleration" value="$(arg max_joint_acceleration)"/>
    <param name="mounting_height" value="$(arg mounting_height)"/>
    <param name="controller_topic" type="str" value="$(arg controller_topic)"/>
    <param name="joint_prefix" type="str" value="$(arg joint_prefix)"/>
    <!-- The node refuses these, so that nobody believes that they slow a real arm. -->
    <param if="$(eval sim == 'ros_control')" name="speed_scaling" value="$(arg speed_scaling)"/>
    <param if="$(eval sim == 'ros_control')" name="real_time_factor" value="$(arg real_time_factor)"/>
    <param if="$(eval sim == 'ros_control')" name="delay" value="$(arg delay)"/>
  </node>
</launch>
