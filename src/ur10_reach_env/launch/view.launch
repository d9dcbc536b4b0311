<launch>
  <arg name="describe" default="true" doc="Provide robot_description and TF, which a robot's driver does by itself"/>
  <arg name="config" default="" doc="A YAML file with the cell, whose robot and tool are described"/>
  <arg name="robot" default="" doc="The UR model, if not that of the cell"/>
  <arg name="joint_states" default="joint_states" doc="The topic that moves the arm's TF"/>
  <arg name="rviz" default="true" doc="Open RViz too"/>
  <arg name="rviz_config" default="$(find ur10_reach_env)/rviz/reach.rviz" doc="What RViz shows"/>

  <group if="$(arg describe)">
    <param name="robot_description"
           command='rosrun ur10_reach_env robot_description --config "$(arg config)" --robot "$(arg robot)"'/>
    <node name="robot_state_publisher" pkg="robot_state_publisher" type="robot_state_publisher"
          launch-prefix="rosrun gazebo_lockstep on_loopback">
      <remap from="joint_states" to="$(arg joint_states)"/>
    </node>
  </group>
  <node if="$(arg rviz)" name="rviz" pkg="rviz" type="rviz" args="-d '$(arg rviz_config)'"
        launch-prefix="rosrun gazebo_lockstep on_loopback"/>
</launch>
