<launch>
  <!-- The arm follows `target`, `target_pose` and a marker in RViz. An argument that is unset leaves the choice to the node. -->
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
  <arg name="rviz" default="$(eval optenv('DISPLAY') != '')" doc="Open RViz; by default if there is a display"/>
  <arg name="frame" value="$(eval ('' if joint_prefix == 'unset' else str(joint_prefix)) + 'base_link')"/>

  <include file="$(find rl_agent_node)/launch/agent.launch" pass_all_args="true"/>

  <node name="target_marker" pkg="rl_agent_node" type="target_marker">
    <param name="directory" type="str" value="$(env PWD)"/>
  </node>
  <node if="$(arg rviz)" name="rviz" pkg="rviz" type="rviz" launch-prefix="rosrun gazebo_lockstep on_loopback"
        args="-d '$(find rl_agent_node)/rviz/reach.rviz' -f $(arg frame)"/>
</launch>
