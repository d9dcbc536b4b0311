<launch>
  <!-- An argument that is unset leaves the choice to the task and the preset. -->
  <arg name="task" default="reach" doc="reach, reach-eval, pose, avoid, catch, cup, push, pick, stack, or FILE.py for your own"/>
  <arg name="algo" default="unset" doc="td3, ppo or sac"/>
  <arg name="preset" default="unset" doc="default or published"/>
  <arg name="sim" default="unset" doc="The arm to train on; gazebo goes through a robot_server node"/>
  <arg name="address" default="unset" doc="For sim remote: the robot server's host:port, or several with commas between"/>
  <arg name="gui" default="false" doc="For sim gazebo: show the arm in gzclient"/>
  <arg name="action_cycle_rate" default="unset" doc="Actions a second"/>
  <arg name="seed" default="unset" doc="Seed of the training"/>
  <arg name="steps" default="unset" doc="Environment steps to train for"/>
  <arg name="out" default="unset" doc="The run's folder; by default a new one in runs/"/>
  <arg name="resume" default="false" doc="Go on from the run's last checkpoint"/>
  <arg name="config" default="unset" doc="A YAML file with the cell and any other settings"/>
  <arg name="robot" default="unset" doc="The UR model; by default the cell's"/>
  <arg name="rviz" default="false" doc="Watch the latest policy in RViz"/>

  <!-- The names and the port are each launch's own, so that several can run at once. -->
  <arg name="trainer" value="$(anon train)"/>
  <node if="$(eval arg('sim') == 'gazebo')" name="$(arg trainer)_robot_server" pkg="ur10_reach_env"
        type="robot_server" output="screen" required="true">
    <param name="sim" value="gazebo"/>
    <param name="gui" type="bool" value="$(arg gui)"/>
    <param name="server_port" value="0"/>
    <param name="settings_from" value="$(arg trainer)/scene"/>
  </node>

  <node name="$(arg trainer)" pkg="ur10_reach_env" type="train" output="screen" required="true" clear_params="true">
    <param name="directory" type="str" value="$(env PWD)"/>
    <param name="task" value="$(arg task)"/>
    <param name="robot" type="str" value="$(arg robot)"/>
    <param name="algo" value="$(arg algo)"/>
    <param name="preset" value="$(arg preset)"/>
    <param name="sim" value="$(arg sim)"/>
    <param name="address" type="str" value="$(arg address)"/>
    <param if="$(arg gui)" name="gui" value="true"/>
    <param if="$(eval arg('sim') == 'gazebo')" name="robot_server" value="$(arg trainer)_robot_server"/>
    <param name="action_cycle_rate" value="$(arg action_cycle_rate)"/>
    <param name="seed" value="$(arg seed)"/>
    <param name="steps" value="$(arg steps)"/>
    <param name="out" type="str" value="$(arg out)"/>
    <param name="resume" type="bool" value="$(arg resume)"/>
    <param name="config" type="str" value="$(arg config)"/>
  </node>

  <node name="$(arg trainer)_has_succeeded" pkg="rl_base" type="succeeded" required="true">
    <remap from="succeeded" to="$(arg trainer)/succeeded"/>
  </node>

  <group if="$(arg rviz)">
    <node name="preview" pkg="ur10_reach_env" type="preview" output="screen">
      <param name="directory" type="str" value="$(env PWD)"/>
      <param name="task" type="str" value="$(arg task)"/>
    </node>
    <include file="$(find ur10_reach_env)/launch/view.launch">
      <arg name="config" value="$(arg config)"/>
      <arg name="robot" value="$(arg robot)"/>
      <arg name="task" value="$(arg task)"/>
      <arg name="cell" value="false"/>
      <arg name="joint_states" value="training/joint_states"/>
    </include>
  </group>
</launch>
