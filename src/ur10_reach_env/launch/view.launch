<launch>
  <arg name="describe" default="true" doc="Provide robot_description and TF, which a robot's driver does by itself"/>
  <arg name="alone" default="false" doc="Refuse to start beside any node that publishes joint states"/>
  <arg name="config" default="unset" doc="A YAML file with the cell, which is described and drawn"/>
  <arg name="robot" default="unset" doc="The UR model, if not that of the cell"/>
  <arg name="policy" default="unset" doc="A policy that brings its cell along"/>
  <arg name="task" default="unset" doc="A task's name or FILE.py, for its mounting and its bodies"/>
  <arg name="mounting_height" default="unset" doc="Of the base above the floor, in m"/>
  <arg name="cell" default="true" doc="Publish the cell's markers, as no other node does"/>
  <arg name="joint_states" default="joint_states" doc="The topic that moves the arm's TF"/>
  <arg name="rviz" default="true" doc="Open RViz too"/>
  <arg name="rviz_config" default="$(find ur10_reach_env)/rviz/reach.rviz" doc="What RViz shows"/>

  <group if="$(arg describe)">
    <param name="robot_description"
           command='rosrun ur10_reach_env robot_description --config "$(arg config)" --robot "$(arg robot)"
                    --policy "$(arg policy)" --task "$(arg task)" --alone $(arg alone)'/>
    <node name="robot_state_publisher" pkg="robot_state_publisher" type="robot_state_publisher"
          launch-prefix="rosrun gazebo_lockstep on_loopback">
      <remap from="joint_states" to="$(arg joint_states)"/>
    </node>
  </group>
  <node if="$(arg cell)" name="cell" pkg="ur10_reach_env" type="cell" output="screen" clear_params="true">
    <param name="directory" type="str" value="$(env PWD)"/>
    <param name="config" type="str" value="$(arg config)"/>
    <param name="robot" type="str" value="$(arg robot)"/>
    <param name="policy" type="str" value="$(arg policy)"/>
    <param name="task" type="str" value="$(arg task)"/>
    <param name="mounting_height" value="$(arg mounting_height)"/>
  </node>
  <node if="$(arg rviz)" name="rviz" pkg="rviz" type="rviz" args="-d '$(arg rviz_config)'"
        launch-prefix="rosrun gazebo_lockstep on_loopback"/>
</launch>
