cmake_minimum_required(VERSION 3.12)
project(ur10_reach_env)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

catkin_install_python(PROGRAMS scripts/cell scripts/preview scripts/robot_description scripts/robot_server scripts/train
  DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
install(DIRECTORY config launch rviz DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})

if(CATKIN_ENABLE_TESTING)
  find_package(rostest REQUIRED)
  add_rostest(test/control_arm.test)
  add_rostest(test/train.test)
  add_rostest(test/train_gazebo.test)
endif()
