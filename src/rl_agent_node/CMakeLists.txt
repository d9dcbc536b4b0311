cmake_minimum_required(VERSION 3.12)
project(rl_agent_node)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

catkin_install_python(PROGRAMS scripts/${PROJECT_NAME} scripts/target_marker
  DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
install(DIRECTORY launch rviz DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})

if(CATKIN_ENABLE_TESTING)
  find_package(rostest REQUIRED)
  add_rostest(test/avoid.test)
  add_rostest(test/cell.test)
  add_rostest(test/reach.test)
  add_rostest(test/real_arm.test)
  add_rostest(test/stops.test)
  add_rostest(test/surprises.test)
  add_rostest(test/waypoints.test)
endif()
