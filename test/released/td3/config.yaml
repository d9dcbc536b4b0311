format: 1
algo: td3
final_episodes: 4
task: reach
preset: default
action_cycle_rate: 12.5
speed_scale: 0.2
max_acceleration: 14.0
base_height: 0.1
start_pose: [0.0, -2.5, 1.5, 0.0, -1.4, 0.0]
threshold: 0.1
max_steps: 40
target_frame: end-effector
reward: progress
joint_penalty: 1.0
log_coefficient: 1.0
max_tool_speed: null
max_joint_acceleration: null
mounting_height: null
clearance: 0.02
tool_offset: [0.0, 0.0, 0.0]
tool_radius: 0.0
boxes: []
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
joint_noise: 0.0
target_noise: 0.001
delay: [0.0, 0.05]
speed_limit: [1.0]
mass_scale: [0.8, 1.2]
payload: [0.0, 5.0]
gain_scale: [0.8, 1.2]
random_torque: 0.0
torque_per: step
train_threshold: 0.001
train_max_steps: 120
train_chain: 0.5
train_start_turn: 5.0
seed: 0
steps: 256
num_envs: 8
evaluations: 2
eval_episodes: 2
checkpoint_seconds: 30.0
learning_rate: 0.003
learning_rate_decay: 1.0
gamma: 0.95
batch_size: 32
net_arch: [16, 16]
imitation: 5.0
buffer_size: 384
learning_starts: 64
train_freq: 64
gradient_steps: 4
tau: 0.02
action_noise: 0.2
policy_delay: 1
target_policy_noise: 0.2
target_noise_clip: 0.5
return_steps: 3
engine: torch
versions: {python: 3.11.2, ur10-rl: 0.1.0, stable-baselines3: 2.9.2, torch: 2.13.0+cpu,
  gymnasium: 1.4.0, mujoco: 4.2.0, numpy: 2.4.6}
