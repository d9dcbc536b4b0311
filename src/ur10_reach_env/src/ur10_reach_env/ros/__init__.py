"""The nodes. Nothing outside this folder imports ROS."""
