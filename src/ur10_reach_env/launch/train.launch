<launch>
  <!-- An empty argument leaves the choice to the task and the preset. -->
  <arg name="task" default="reach" doc="reach, reach-eval or catch"/>
  <arg name="algo" default="" doc="td3 or ppo"/>
  <arg name="preset" default="" doc="default or published"/>
  <arg name="sim" default="" doc="The arm to train on; gazebo goes through a robot_server node"/>
  <arg name="address" default="" doc="For sim remote: the robot server's host:port, or several with commas between"/>
  <arg name="gui" default="false" doc="For sim gazebo: show the arm in gzclient"/>
  <arg name="action_cycle_rate" default="" doc="Actions a second"/>
  <arg name="seed" default="" doc="Seed of the training"/>
  <arg name="steps" default="" doc="Environment steps to train for"/>
  <arg name="out" default="" doc="The run's folder; by default a new one in runs/"/>
  <arg name="resume" default="false" doc="Go on from the run's last checkpoint"/>
  <arg name="config" default="" doc="A YAML file with any other settings"/>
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

  <group if="$(arg rviz)">
    <node name="preview" pkg="ur10_reach_env" type="preview" output="screen"/>
    <include file="$(find ur10_reach_env)/launch/view.launch">
      <arg name="config" value="$(arg config)"/>
      <arg name="joint_states" value="training/joint_states"/>
    </include>
  </group>
</launch>
