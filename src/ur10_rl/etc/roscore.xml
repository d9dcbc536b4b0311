<launch>
  <!-- What roslaunch starts with a master. No launch file can change how, so the environment hook points it here. -->
  <param name="/rosversion" command="rosversion roslaunch"/>
  <param name="/rosdistro" command="rosversion -d"/>
  <node ns="/" name="rosout" pkg="rosout" type="rosout" respawn="true" launch-prefix="rosrun gazebo_lockstep on_loopback"/>
</launch>
