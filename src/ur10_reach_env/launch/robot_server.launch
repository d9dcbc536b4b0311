<launch>
  <!-- An argument that is unset leaves the choice to the node. One that belongs to the other mode is refused. -->
  <arg name="mode" default="grpc" doc="grpc: robo-gym's protocol, in lock-step. driver: the UR driver's topics, paced"/>
  <arg name="sim" default="gazebo" doc="gazebo or mujoco"/>
  <arg name="gui" default="unset" doc="Show the arm in gzclient"/>
  <arg name="rviz_gui" default="false" doc="Open RViz"/>
  <arg name="rviz_config" default="$(find ur10_reach_env)/rviz/reach.rviz" doc="What RViz shows"/>
  <arg name="config" default="unset" doc="A YAML file with the cell, and any other settings such as the guard's"/>
  <arg name="robot" default="unset" doc="The UR model; by default the cell's or the policy's"/>
  <arg name="mounting_height" default="unset" doc="Of the base above the floor, in m"/>
  <arg name="task" default="unset" doc="A task's name or FILE.py. It gives what is not set, such as the mounting (reach)"/>

  <!-- mode:=driver -->
  <arg name="policy" default="unset" doc="The arm stands and starts as this policy was trained, in its cell"/>
  <arg name="real_time_factor" default="unset" doc="Simulated seconds a second, at most (1)"/>
  <arg name="control_rate" default="unset" doc="125 or 500 Hz; by default the robot's"/>
  <arg name="delay" default="unset" doc="From the controller to the joints, in s (0)"/>
  <arg name="speed_scaling" default="unset" doc="The teach pendant's slider, from 0 to 1 (1)"/>

  <!-- mode:=grpc -->
  <arg name="real_robot" default="unset" doc="Drive a real arm, behind the guard (false)"/>
  <arg name="host" default="unset" doc="The address to listen on (127.0.0.1)"/>
  <arg name="server_port" default="unset" doc="The port to listen on (50051)"/>
  <arg name="ur_model" default="unset" doc="ur3, ur3e, ur5, ur5e, ur10 (the default), ur10e or ur16e. A cell may name any model"/>
  <arg name="world_name" default="unset" doc="empty.world, tabletop_sphere50_no_collision.world or tabletop_sphere50.world"/>
  <arg name="action_cycle_rate" default="unset" doc="Actions a second"/>
  <arg name="max_velocity_scale_factor" default="unset" doc="Share of the joints' full speed"/>
  <arg name="reference_frame" default="unset" doc="base_link (the default here) or base (the default in robo-gym)"/>
  <arg name="rs_mode" default="unset" doc="only_robot, 1object or 1moving2points"/>
  <arg name="gazebo_gui" default="unset" doc="Whether gui opens gzclient (true)"/>
  <arg name="x" default="unset" doc="Of the base, in m"/>
  <arg name="y" default="unset" doc="Of the base, in m"/>
  <arg name="z" default="unset" doc="Of the base above the ground, in m"/>
  <arg name="target_mode" default="unset" doc="robo-gym's older name for rs_mode"/>
  <arg name="action_mode" default="unset" doc="Only abs_pos"/>
  <arg name="ee_frame" default="unset" doc="Only tool0"/>
  <arg name="roll" default="unset" doc="Of the base: only 0"/>
  <arg name="pitch" default="unset" doc="Of the base: only 0"/>
  <arg name="yaw" default="unset" doc="Of the base, in rad"/>
  <arg name="objects_controller" default="unset" doc="With a real arm and 1moving2points: the object is imagined (false)"/>
  <arg name="n_objects" default="unset" doc="Accepted for robo-gym's sake"/>
  <arg name="object_0_model_name" default="unset" doc="Accepted for robo-gym's sake"/>
  <arg name="object_0_frame" default="unset" doc="Accepted for robo-gym's sake"/>

  <param if="$(eval mode == 'driver')" name="/use_sim_time" value="true"/>

  <node name="robot_server" pkg="ur10_reach_env" type="robot_server" output="screen" required="true" clear_params="true">
    <param name="directory" type="str" value="$(env PWD)"/>
    <param name="config" type="str" value="$(arg config)"/>
    <param name="robot" type="str" value="$(arg robot)"/>
    <param name="mounting_height" value="$(arg mounting_height)"/>
    <param name="mode" value="$(arg mode)"/>
    <param name="sim" value="$(arg sim)"/>
    <param if="$(eval mode == 'grpc')" name="rviz_gui" value="$(arg rviz_gui)"/>
    <param name="gui" value="$(arg gui)"/>
    <param name="policy" type="str" value="$(arg policy)"/>
    <param name="real_time_factor" value="$(arg real_time_factor)"/>
    <param name="control_rate" value="$(arg control_rate)"/>
    <param name="delay" value="$(arg delay)"/>
    <param name="speed_scaling" value="$(arg speed_scaling)"/>
    <param name="real_robot" value="$(arg real_robot)"/>
    <param name="task" value="$(arg task)"/>
    <param name="host" type="str" value="$(arg host)"/>
    <param name="server_port" value="$(arg server_port)"/>
    <param name="ur_model" value="$(arg ur_model)"/>
    <param name="world_name" value="$(arg world_name)"/>
    <param name="action_cycle_rate" value="$(arg action_cycle_rate)"/>
    <param name="max_velocity_scale_factor" value="$(arg max_velocity_scale_factor)"/>
    <param name="reference_frame" value="$(arg reference_frame)"/>
    <param name="rs_mode" value="$(arg rs_mode)"/>
    <param name="gazebo_gui" value="$(arg gazebo_gui)"/>
    <param name="x" value="$(arg x)"/>
    <param name="y" value="$(arg y)"/>
    <param name="z" value="$(arg z)"/>
    <param name="target_mode" value="$(arg target_mode)"/>
    <param name="action_mode" value="$(arg action_mode)"/>
    <param name="ee_frame" value="$(arg ee_frame)"/>
    <param name="roll" value="$(arg roll)"/>
    <param name="pitch" value="$(arg pitch)"/>
    <param name="yaw" value="$(arg yaw)"/>
    <param name="objects_controller" value="$(arg objects_controller)"/>
    <param name="n_objects" value="$(arg n_objects)"/>
    <param name="object_0_model_name" value="$(arg object_0_model_name)"/>
    <param name="object_0_frame" value="$(arg object_0_frame)"/>
  </node>

  <include if="$(eval mode == 'driver' or rviz_gui)" file="$(find ur10_reach_env)/launch/view.launch">
    <!-- Beside a driver, this ends the launch before it has set /use_sim_time or anything else. -->
    <arg name="describe" value="$(eval mode == 'driver' or (real_robot in ('unset', False, 0) and sim != 'ros_control'))"/>
    <arg name="alone" value="true"/>
    <arg name="config" value="$(arg config)"/>
    <arg name="robot" value="$(eval ur_model if robot == 'unset' else robot)"/>
    <arg name="policy" value="$(arg policy)"/>
    <arg name="task" value="$(arg task)"/>
    <arg name="mounting_height" value="$(arg mounting_height)"/>
    <arg name="cell" value="$(eval mode == 'driver' and rviz_gui)"/>
    <arg name="rviz" value="$(arg rviz_gui)"/>
    <arg name="rviz_config" value="$(arg rviz_config)"/>
  </include>
</launch>
