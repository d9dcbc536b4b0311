"""The nodes. Nothing outside this folder imports ROS."""

import rl_base.ros  # noqa: F401  It mends rosgraph, which any node needs before it starts.
