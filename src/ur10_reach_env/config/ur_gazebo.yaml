# For `roslaunch ur_gazebo ur10_bringup.launch`. Check the topic with `rostopic list`, and the base's height.
controller_topic: eff_joint_traj_controller/command
mounting_height: 0.1
