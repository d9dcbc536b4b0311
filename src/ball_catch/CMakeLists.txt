cmake_minimum_required(VERSION 3.12)
project(ball_catch)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

catkin_install_python(PROGRAMS scripts/judge scripts/preflight scripts/scene
  DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
install(DIRECTORY launch rviz DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})

if(CATKIN_ENABLE_TESTING)
  find_package(rostest REQUIRED)
  add_rostest(test/cup.test)
  add_rostest(test/demo.test)
  add_rostest(test/judge.test)
  add_rostest(test/real_arm.test)
endif()
