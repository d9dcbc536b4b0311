<launch>
  <!-- An empty argument leaves the choice to the policy, the throws or the node. -->
  <arg name="policy" default="catch" doc="The shipped policy, a run folder or a policy file, trained for the task catch"/>
  <arg name="sim" default="gazebo" doc="gazebo, mujoco, or ros_control for a real arm whose driver is running"/>
  <arg name="throws" default="published" doc="published, hard, or a file of saved throws or of a recorded flight"/>
  <arg name="episodes" default="20" doc="How many throws; 0 goes on until Ctrl-C"/>
  <arg name="seed" default="0" doc="Picks the throws"/>
  <arg name="predictor" default="" doc="polyfit or filter"/>
  <arg name="min_samples" default="" doc="Samples of a ball before the arm may move"/>
  <arg name="plane_z" default="" doc="Height of the plane in which the arm meets the ball, in m of base_link (0)"/>
  <arg name="calibration" default="" doc="A file from ur10-rl calibrate, for the filter"/>
  <arg name="action_cycle_rate" default="" doc="Actions a second"/>
  <arg name="catch_radius" default="" doc="A catch is the tool coming this near the ball, in m"/>
  <arg name="delay" default="" doc="The simulated arm's command delay, in s"/>
  <arg name="real_time_factor" default="" doc="Below 1 the simulation runs in slow motion"/>
  <arg name="rviz" default="true" doc="Open RViz, if there is a display"/>
  <arg name="gui" default="false" doc="Open gzclient, if there is a display"/>
  <arg name="result" default="" doc="A JSON file for the results"/>
  <arg name="ball" default="thrown" doc="thrown, or tracker for your own on ball/position or ball/pose"/>
  <arg name="mounting_height" default="" doc="Of the base above the floor, in m. A real arm needs it"/>
  <arg name="max_tool_speed" default="" doc="The guard's limit, in m/s. A real arm needs it"/>
  <arg name="max_joint_acceleration" default="" doc="The guard's limit, in rad/s²; 5 on a real arm"/>
  <arg name="controller_topic" default="" doc="Where a real arm's trajectory controller takes its commands"/>
  <arg name="joint_prefix" default="" doc="What stands before the names of a real arm's joints and links"/>
  <arg name="config" default="" doc="A YAML file with the guard's other settings"/>

  <arg name="real" value="$(eval sim == 'ros_control')"/>
  <arg name="display" value="$(eval bool(optenv('DISPLAY')))"/>
  <arg name="height" value="$(eval 1.0 if mounting_height == '' else mounting_height)"/>
  <arg name="frame" value="$(arg joint_prefix)base_link"/>
  <arg name="directory" value="$(env PWD)"/>

  <include file="$(find rl_agent_node)/launch/agent.launch">
    <arg name="sim" value="$(arg sim)"/>
    <arg name="policy" value="$(arg policy)"/>
    <arg name="action_cycle_rate" value="$(arg action_cycle_rate)"/>
    <arg name="gui" value="$(eval gui and display)"/>
    <arg name="real_time_factor" value="$(arg real_time_factor)"/>
    <arg name="mounting_height" value="$(arg height)"/>
    <arg name="max_tool_speed" value="$(arg max_tool_speed)"/>
    <arg name="max_joint_acceleration" value="$(arg max_joint_acceleration)"/>
    <arg name="controller_topic" value="$(arg controller_topic)"/>
    <arg name="joint_prefix" value="$(arg joint_prefix)"/>
    <arg name="config" value="$(arg config)"/>
  </include>
  <param unless="$(arg real)" name="robot_server/base_height" value="$(arg height)"/>
  <!-- If the arguments do not fit, this ends roslaunch with a failure before any node starts. -->
  <param name="$(eval 'ball_catch/delay' if real else 'robot_server/delay')" type="double"
         command='rosrun ball_catch preflight "policy=$(arg policy)" "throws=$(arg throws)" sim=$(arg sim) ball=$(arg ball)
                  gui=$(arg gui) delay=$(arg delay) mounting_height=$(arg mounting_height) max_tool_speed=$(arg max_tool_speed)
                  predictor=$(arg predictor) min_samples=$(arg min_samples) catch_radius=$(arg catch_radius)
                  seed=$(arg seed) episodes=$(arg episodes) plane_z=$(arg plane_z)'/>

  <node if="$(eval ball == 'thrown')" name="objects_controller" pkg="ball_trajectory" type="objects_controller"
        output="screen" required="true" clear_params="true">
    <param name="directory" type="str" value="$(arg directory)"/>
    <param name="throws" type="str" value="$(arg throws)"/>
    <param name="seed" value="$(arg seed)"/>
    <param name="frame" value="$(arg frame)"/>
  </node>

  <node name="trajectory_prediction" pkg="ball_trajectory" type="trajectory_prediction" output="screen" required="true"
        clear_params="true">
    <param name="directory" type="str" value="$(arg directory)"/>
    <param if="$(eval ball == 'thrown')" name="throws" type="str" value="$(arg throws)"/>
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
    <param name="ball" value="$(arg ball)"/>
    <param name="mounting_height" value="$(arg height)"/>
    <param name="joint_prefix" type="str" value="$(arg joint_prefix)"/>
    <param name="result" type="str" value="$(arg result)"/>
    <!-- A person has to enable the arm, or to fetch the ball. -->
    <param if="$(eval real or ball == 'tracker')" name="timeout" value="1800"/>
  </node>

  <group if="$(eval rviz and display)">
    <node name="rviz" pkg="rviz" type="rviz" args="-d '$(find ball_catch)/rviz/catch.rviz' -f $(arg frame)"
          launch-prefix="rosrun gazebo_lockstep on_loopback"/>
    <node name="scene" pkg="ball_catch" type="scene" output="screen" clear_params="true">
      <param name="mounting_height" value="$(arg height)"/>
      <param name="frame" value="$(arg frame)"/>
    </node>
  </group>
</launch>
