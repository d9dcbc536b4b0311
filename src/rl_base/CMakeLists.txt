cmake_minimum_required(VERSION 3.10)
project(rl_base)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

catkin_install_python(PROGRAMS scripts/succeeded DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
