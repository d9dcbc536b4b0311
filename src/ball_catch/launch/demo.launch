<launch>
  <!-- An argument that is unset leaves the choice to the policy, the throws or the node. -->
  <arg name="policy" default="catch" doc="catch, cup, or a run folder or a policy file for one of these tasks"/>
  <arg name="sim" default="gazebo" doc="gazebo, mujoco, or ros_control for a real arm whose driver is running"/>
  <arg name="throws" default="published" doc="published, hard, anywhere, or a file of saved throws or of a recorded flight"/>
  <arg name="episodes" default="20" doc="How many throws; 0 goes on until Ctrl-C"/>
  <arg name="seed" default="0" doc="Picks the throws"/>
  <arg name="predictor" default="unset" doc="polyfit or filter"/>
  <arg name="min_samples" default="unset" doc="Samples of a ball before the arm may move"/>
  <arg name="plane_z" default="unset" doc="Height of the plane in which the arm meets the ball, in m of base_link"/>
  <arg name="calibration" default="unset" doc="A file from ur10-rl calibrate, for the filter"/>
  <arg name="action_cycle_rate" default="unset" doc="Actions a second"/>
  <arg name="catch_radius" default="unset" doc="A catch is the tool coming this near the ball, in m"/>
  <arg name="delay" default="unset" doc="The simulated arm's command delay, in s"/>
  <arg name="real_time_factor" default="unset" doc="Below 1 the simulation runs in slow motion"/>
  <arg name="rviz" default="true" doc="Open RViz, if there is a display"/>
  <arg name="gui" default="false" doc="Open gzclient, if there is a display"/>
  <arg name="result" default="unset" doc="A JSON file for the results"/>
  <arg name="ball" default="thrown" doc="thrown, or tracker for your own on ball/position or ball/pose. For a cup also soft or lively"/>
  <arg name="mounting_height" default="unset" doc="Of the base above the floor, in m. A real arm needs it"/>
  <arg name="max_tool_speed" default="unset" doc="The guard's limit, in m/s. A real arm needs it"/>
  <arg name="max_joint_acceleration" default="unset" doc="The guard's limit, in rad/s²; 5 on a real arm"/>
  <arg name="controller_topic" default="unset" doc="Where a real arm's trajectory controller takes its commands"/>
  <arg name="joint_prefix" default="unset" doc="What stands before the names of a real arm's joints and links"/>
  <arg name="config" default="unset" doc="A YAML file with the cell and any other settings"/>
  <arg name="robot" default="unset" doc="The UR model; by default the cell's, the real arm's or the policy's"/>
  <arg name="task" default="unset" doc="FILE.py, if the policy is for a task of your own"/>

  <arg name="real" value="$(eval sim == 'ros_control')"/>
  <arg name="display" value="$(eval bool(optenv('DISPLAY')))"/>
  <arg name="frame" value="$(eval ('' if joint_prefix == 'unset' else str(joint_prefix)) + 'base_link')"/>
  <arg name="directory" value="$(env PWD)"/>

  <include file="$(find rl_agent_node)/launch/agent.launch">
    <arg name="sim" value="$(arg sim)"/>
    <arg name="policy" value="$(arg policy)"/>
    <arg name="action_cycle_rate" value="$(arg action_cycle_rate)"/>
    <arg name="gui" value="$(eval gui and display)"/>
    <arg name="real_time_factor" value="$(arg real_time_factor)"/>
    <arg name="mounting_height" value="$(arg mounting_height)"/>
    <arg name="max_tool_speed" value="$(arg max_tool_speed)"/>
    <arg name="max_joint_acceleration" value="$(arg max_joint_acceleration)"/>
    <arg name="controller_topic" value="$(arg controller_topic)"/>
    <arg name="joint_prefix" value="$(arg joint_prefix)"/>
    <arg name="config" value="$(arg config)"/>
    <arg name="robot" value="$(arg robot)"/>
    <arg name="task" value="$(arg task)"/>
  </include>
  <!-- If the arguments do not fit, this ends roslaunch with a failure before any node starts. -->
  <arg name="words"
       value='"policy=$(arg policy)" "throws=$(arg throws)" "config=$(arg config)" "task=$(arg task)" robot=$(arg robot)
              sim=$(arg sim) ball=$(arg ball) gui=$(arg gui) delay=$(arg delay) mounting_height=$(arg mounting_height)
              max_tool_speed=$(arg max_tool_speed) joint_prefix=$(arg joint_prefix) predictor=$(arg predictor)
              min_samples=$(arg min_samples) catch_radius=$(arg catch_radius) seed=$(arg seed) episodes=$(arg episodes)
              plane_z=$(arg plane_z)'/>
  <param name="catch/area" type="yaml" command="rosrun ball_catch preflight area $(arg words)"/>
  <param unless="$(arg real)" name="robot_server/delay" type="double" command="rosrun ball_catch preflight delay $(arg words)"/>
  <group if="$(eval ball in ('soft', 'lively'))">
    <param name="robot_server/ball" value="$(arg ball)"/>
    <param name="rl_agent_node/ball" value="$(arg ball)"/>
  </group>

  <node if="$(eval ball != 'tracker')" name="objects_controller" pkg="ball_trajectory" type="objects_controller"
        output="screen" required="true" clear_params="true">
    <param name="directory" type="str" value="$(arg directory)"/>
    <param name="throws" type="str" value="$(arg throws)"/>
    <param name="seed" value="$(arg seed)"/>
    <param name="frame" value="$(arg frame)"/>
  </node>

  <node name="trajectory_prediction" pkg="ball_trajectory" type="trajectory_prediction" output="screen" required="true"
        clear_params="true">
    <param name="directory" type="str" value="$(arg directory)"/>
    <param if="$(eval ball != 'tracker')" name="throws" type="str" value="$(arg throws)"/>
    <param name="predictor" value="$(arg predictor)"/>
    <param name="plane_z" value="$(arg plane_z)"/>
    <param name="min_samples" value="$(arg min_samples)"/>
    <param name="calibration" type="str" value="$(arg calibration)"/>
    <param name="frame" value="$(arg frame)"/>
  </node>

  <node name="judge" pkg="ball_catch" type="judge" output="screen" required="true" clear_params="true">
    <param name="directory" type="str" value="$(arg directory)"/>
    <param name="throws" type="str" value="$(arg throws)"/>
    <param name="catch_radius" value="$(arg catch_radius)"/>
    <param name="episodes" value="$(arg episodes)"/>
    <param if="$(eval ball == 'tracker')" name="ball" value="tracker"/>
    <param name="result" type="str" value="$(arg result)"/>
    <!-- A person has to enable the arm, or to fetch the ball. -->
    <param if="$(eval real or ball == 'tracker')" name="timeout" value="1800"/>
  </node>

  <node name="demo_has_succeeded" pkg="rl_base" type="succeeded" required="true">
    <remap from="succeeded" to="judge/succeeded"/>
  </node>

  <group if="$(eval rviz and display)">
    <node name="rviz" pkg="rviz" type="rviz" args="-d '$(find ball_catch)/rviz/catch.rviz' -f $(arg frame)"
          launch-prefix="rosrun gazebo_lockstep on_loopback"/>
    <node name="scene" pkg="ball_catch" type="scene" output="screen" clear_params="true">
      <param name="directory" type="str" value="$(arg directory)"/>
      <param name="ball" value="$(arg ball)"/>
    </node>
  </group>
</launch>
