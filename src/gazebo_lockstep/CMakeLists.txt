cmake_minimum_required(VERSION 3.12)
project(gazebo_lockstep)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()

# ROS's C++ nodes need this too, so it is built with or without Gazebo.
add_library(gazebo_loopback MODULE plugin/loopback.cc)
install(TARGETS gazebo_loopback LIBRARY DESTINATION ${CATKIN_PACKAGE_LIB_DESTINATION})
install(PROGRAMS tools/on_loopback DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})

execute_process(COMMAND ${PYTHON_EXECUTABLE} -I ${PROJECT_SOURCE_DIR}/src/${PROJECT_NAME}/installation.py
                OUTPUT_VARIABLE answer)
list(GET answer 0 gazebo)
list(GET answer 1 installed_stamp)

# Configure again when a Gazebo comes or goes.
#catkin_lint: ignore_once env_var
string(REPLACE ":" "/gzserver;" gzservers "$ENV{PATH}/gzserver")
file(GLOB watched CONFIGURE_DEPENDS ${installed_stamp} ${gzservers})

if(NOT gazebo)
  message(WARNING "Gazebo Classic 11 was not found, so its plugin is left out. `make setup` installs it.")
  return()
endif()

# find_package(gazebo) would need pkg-config, and would put conda's Boost and Python into the cache that all packages
# of the workspace share. gzserver has loaded every other library before it loads the plugin.
file(GLOB gazebo_includes ${gazebo}/include/gazebo-11 ${gazebo}/include/sdformat-9* ${gazebo}/include/ignition/math6
     ${gazebo}/include/ignition/common3 ${gazebo}/include/ignition/msgs5 ${gazebo}/include/ignition/transport8
     ${gazebo}/include)
file(GLOB gazebo_libraries ${gazebo}/lib*/libgazebo_physics.so ${gazebo}/lib*/libgazebo_ode.so
     ${gazebo}/lib/*/libgazebo_physics.so ${gazebo}/lib/*/libgazebo_ode.so)

add_library(${PROJECT_NAME} MODULE plugin/lockstep.cc)
target_compile_features(${PROJECT_NAME} PRIVATE cxx_std_17)
target_compile_options(${PROJECT_NAME} PRIVATE -Wall -Wextra)
target_include_directories(${PROJECT_NAME} SYSTEM PRIVATE ${gazebo_includes})
target_link_libraries(${PROJECT_NAME} PRIVATE ${gazebo_libraries})

# The client starts the Gazebo that the plugin was built for, from whichever Python it runs in.
set(prefix_file ${CATKIN_DEVEL_PREFIX}/${CATKIN_PACKAGE_SHARE_DESTINATION}/gazebo_prefix)
file(WRITE ${prefix_file} ${gazebo})

install(TARGETS ${PROJECT_NAME} LIBRARY DESTINATION ${CATKIN_PACKAGE_LIB_DESTINATION})
#catkin_lint: ignore_once external_file
install(FILES ${prefix_file} DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})
