"""The names that the ros_control arm, the UR driver and the simulated one share."""

JOINT_STATES = "joint_states"
SPEED_SCALING = "speed_scaling_factor"
PROGRAM_RUNNING = "ur_hardware_interface/robot_program_running"
ROBOT_MODE = "ur_hardware_interface/robot_mode"
SAFETY_MODE = "ur_hardware_interface/safety_mode"
# The ros_control arm's own.
ENABLE = "arm/enable"
OWNER = "arm/owner"
OBSTACLES = "obstacles"
# A training's preview.
PREVIEW_JOINT_STATES = "training/joint_states"
# Only a simulator knows these.
PHYSICAL_BALL = "ball/physical"
CONTACT = "sim/collision"
TRUE_JOINT_STATES = "sim/joint_states"
