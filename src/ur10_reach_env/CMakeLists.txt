cmake_minimum_required(VERSION 3.12)
project(ur10_reach_env)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

file(GLOB scripts CONFIGURE_DEPENDS scripts/*)
catkin_install_python(PROGRAMS ${scripts} DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
install(DIRECTORY config launch rviz DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})

if(CATKIN_ENABLE_TESTING)
  find_package(rostest REQUIRED)
  file(GLOB rostests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} test/*.test)
  foreach(rostest ${rostests})
    add_rostest(${rostest})
  endforeach()
endif()
