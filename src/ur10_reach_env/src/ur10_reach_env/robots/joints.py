"""What all UR arms have in common. Joints run from base to wrist everywhere."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

JOINTS = ("shoulder_pan_joint", "shoulder_lift_joint", "elbow_joint", "wrist_1_joint", "wrist_2_joint", "wrist_3_joint")
LINKS = ("shoulder_link", "upper_arm_link", "forearm_link", "wrist_1_link", "wrist_2_link", "wrist_3_link")
"""The links that these joints turn."""
JOINT_RANGE = np.pi * np.array([2, 2, 1, 2, 2, 2])
"""To either side of zero. The elbow cannot pass the upper arm's own housing."""
