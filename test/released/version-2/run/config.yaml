format: 1
algo: ppo
init: null
final_episodes: 2000
task: pose
preset: default
action_cycle_rate: 25.0
speed_scale: 0.5
max_acceleration: 14.0
threshold: 0.005
max_steps: 10
hold: true
chain: 0.5
start_turn: 0.0
start_anywhere: 0.0
retry: 0.0
observation: [places, bearings, way, remaining, posture, heights, folding, joint_room,
  command, turn, orientations, wrist_way, target_motion, whereabouts, boxes, boxes_close,
  wrist_room]
action: speeds
aim: tip
target_frame: end-effector
reward: null
joint_penalty: 1.0
log_coefficient: 1.0
target_speed: [0.0]
moving_share: 1.0
angle_threshold: 0.017453292519943295
max_tilt: 0.7853981633974483
max_tool_speed: null
max_joint_acceleration: null
clearance: 0.02
reset_speed: null
reset_timeout: 60.0
enable_timeout: 30.0
controller_topic: scaled_pos_joint_traj_controller/command
joint_prefix: ''
command_lead: 0.024
simulator: null
sim: mujoco
address: null
gui: false
allow_exploration: false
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
train_threshold: 0.002
train_angle_threshold: 0.005
train_max_steps: 10
train_hold: false
train_chain: 0.6
train_start_turn: null
train_start_anywhere: 0.05
train_retry: 0.35
train_target_speed: [0.02, 0.3]
train_moving_share: 0.05
train_sphere_scatter: null
train_sphere_noise: null
train_sphere_delay: null
train_action_cycle_rate: 25.0
joint_noise: 0.0
target_noise: 0.001
delay: [0.0, 0.05]
speed_limit: [1.0]
mass_scale: [0.8, 1.2]
payload: [0.0, 2.3]
gain_scale: [0.8, 1.2]
random_torque: 0.0
torque_per: step
seed: 0
steps: 1024
num_envs: 8
evaluations: 1
eval_episodes: 2
checkpoint_seconds: 30.0
learning_rate: 0.0015
learning_rate_decay: 1.0
gamma: 0.98198
batch_size: 64
net_arch: [8]
activation: silu
normalize_observations: false
reward_scale: 1.0
huber_delta: null
bound_penalty: 0.003
imitation: 0.0
warm_up: 0.06
n_steps: 256
n_epochs: 3
gae_lambda: 0.85
clip_range: 0.2
ent_coef: 0.0
vf_coef: 0.5
max_grad_norm: 0.5
log_std_init: -0.7
versions: {python: 3.11.2, ur10-rl: 0.2.0, stable-baselines3: 2.9.2, torch: 2.13.0+cpu,
  gymnasium: 1.4.0, mujoco: 4.2.0, numpy: 2.4.6}
