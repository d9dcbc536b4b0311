robot: ur5e
kinematics: null
mounting_height: 0.2
tool_offset: [0.0, 0.02, 0.1]
tool_radius: 0.03
tool_shape: capsule
boxes:
- [-0.6, -0.5, -0.2, -0.4, 0.5, 0.6]
target_region: [0.3, -0.4, 0.1, 0.6, 0.4, 0.4]
joint_limits:
- [-3.0, 3.0]
- [-3.1, 0.0]
- [-3.1, 3.1]
- [-3.1, 3.1]
- [-3.1, 3.1]
- [-3.1, 3.1]
start_pose: [0.1, -1.6, 1.6, -1.5, -1.57, 0.2]
