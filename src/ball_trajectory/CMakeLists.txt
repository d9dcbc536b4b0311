cmake_minimum_required(VERSION 3.10)
project(ball_trajectory)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

catkin_install_python(PROGRAMS scripts/objects_controller scripts/trajectory_prediction
  DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})

if(CATKIN_ENABLE_TESTING)
  find_package(rostest REQUIRED)
  add_rostest(test/objects_controller.test)
  add_rostest(test/trajectory_prediction.test)
endif()
