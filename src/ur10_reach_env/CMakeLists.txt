cmake_minimum_required(VERSION 3.10)
project(ur10_reach_env)

find_package(catkin REQUIRED)
catkin_python_setup()
catkin_package()
