"""The parts of rl_agent_node that speak ROS."""
