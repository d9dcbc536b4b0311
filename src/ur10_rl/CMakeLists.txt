cmake_minimum_required(VERSION 3.10)
project(ur10_rl)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

configure_file(etc/roscore.xml ${CATKIN_DEVEL_PREFIX}/${CATKIN_PACKAGE_SHARE_DESTINATION}/etc/roscore.xml COPYONLY)
install(DIRECTORY etc DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})

get_filename_component(PYTHON_BIN ${PYTHON_EXECUTABLE} DIRECTORY)
catkin_add_env_hooks(50.${PROJECT_NAME} SHELLS sh DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/env-hooks)
