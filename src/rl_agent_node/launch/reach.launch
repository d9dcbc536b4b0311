<launch>
  <!-- The arm follows the topic `target` and a marker in RViz. An empty argument takes its default. -->
  <arg name="sim" default="gazebo" doc="gazebo or mujoco starts a simulator; ros_control takes the driver that runs"/>
  <arg name="policy" default="reach" doc="A shipped policy, a run folder or a policy file"/>
  <arg name="action_cycle_rate" default="" doc="Actions a second; by default as the policy was trained"/>
  <arg name="config" default="" doc="A YAML file with the guard's settings"/>
  <arg name="max_tool_speed" default="" doc="In m/s; 0.25 on a real arm"/>
  <arg name="max_joint_acceleration" default="" doc="In rad/s²; 5 on a real arm"/>
  <arg name="mounting_height" default="" doc="Of the base above the floor, in m; 0 on a real arm"/>
  <arg name="controller_topic" default="" doc="Where the trajectory controller takes its commands"/>
  <arg name="joint_prefix" default="" doc="What stands before the names of joints and links in robot_description"/>
  <arg name="gui" default="" doc="Show the simulated arm in gzclient"/>
  <arg name="real_time_factor" default="" doc="Simulated seconds a second, at most"/>
  <arg name="delay" default="" doc="Of the simulated arm's commands, in s"/>
  <arg name="speed_scaling" default="" doc="The simulated teach pendant's slider, from 0 to 1"/>
  <arg name="rviz" default="$(eval optenv('DISPLAY') != '')" doc="Open RViz; by default if there is a display"/>

  <include file="$(find rl_agent_node)/launch/agent.launch" pass_all_args="true"/>

  <node name="target_marker" pkg="rl_agent_node" type="target_marker">
    <param name="frame" value="$(arg joint_prefix)base_link"/>
  </node>
  <node if="$(arg rviz)" name="rviz" pkg="rviz" type="rviz" launch-prefix="rosrun gazebo_lockstep on_loopback"
        args="-d '$(find rl_agent_node)/rviz/reach.rviz' -f $(arg joint_prefix)base_link"/>
</launch>
