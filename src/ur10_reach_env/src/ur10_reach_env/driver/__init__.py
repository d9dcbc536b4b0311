"""A simulated arm that behaves as one behind the UR driver does. No ROS."""
