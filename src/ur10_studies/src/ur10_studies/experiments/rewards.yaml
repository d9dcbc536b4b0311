question: Which reward teaches TD3 to reach the catching plane most surely and most quickly? Pereira's section 4.3.2.
settings: {task: catch, algo: td3, steps: 2000000}
seeds: 8
episodes: 200
agents:
  normal: {reward: normal}
  joint: {reward: joint}
  log: {reward: log}
  log-no-threshold:
    reward: log-no-threshold
    tests:  # Under the log reward, so that an episode ends when it succeeds.
      0.1 m: {reward: log}
      0.05 m: {reward: log, threshold: 0.05}
  joint-log: {reward: joint-log}
tests:
  0.1 m: {}
  0.05 m: {threshold: 0.05}
published:  # Tables 4.8 and 4.9, and the text's training times.
  normal at 0.1 m: {success_rate: 0.985, training_hours: 13.6,
    success_final_distance: 0.08, success_steps: 60.55, success_elapsed_time: 1.626}
  joint at 0.1 m: {success_rate: 0.985, training_hours: 14.6,
    success_final_distance: 0.08, success_steps: 49.71, success_elapsed_time: 1.308}
  log at 0.1 m: {success_rate: 0.995, training_hours: 14.0,
    success_final_distance: 0.08, success_steps: 49.66, success_elapsed_time: 1.320}
  log-no-threshold at 0.1 m: {success_rate: 0.725, training_hours: 12.9,
    success_final_distance: 0.08, success_steps: 47.94, success_elapsed_time: 1.322}
  joint-log at 0.1 m: {success_rate: 0.925, training_hours: 13.7,
    success_final_distance: 0.08, success_steps: 48.73, success_elapsed_time: 1.296}
  normal at 0.05 m: {success_rate: 0.650,
    success_final_distance: 0.04, success_steps: 95.88, success_elapsed_time: 2.589}
  joint at 0.05 m: {success_rate: 0.880,
    success_final_distance: 0.04, success_steps: 80.77, success_elapsed_time: 2.164}
  log at 0.05 m: {success_rate: 0.765,
    success_final_distance: 0.04, success_steps: 96.93, success_elapsed_time: 2.620}
  log-no-threshold at 0.05 m: {success_rate: 0.525,
    success_final_distance: 0.04, success_steps: 85.18, success_elapsed_time: 2.396}
  joint-log at 0.05 m: {success_rate: 0.750,
    success_final_distance: 0.04, success_steps: 74.41, success_elapsed_time: 2.003}
claims:
  - says: At 0.1 m the log reward succeeds most often
    higher: log at 0.1 m
    lower: [normal at 0.1 m, joint at 0.1 m, log-no-threshold at 0.1 m, joint-log at 0.1 m]
  - says: At 0.1 m the reward without a threshold succeeds least often
    higher: [normal at 0.1 m, joint at 0.1 m, log at 0.1 m, joint-log at 0.1 m]
    lower: log-no-threshold at 0.1 m
  - says: Every new reward reaches its targets in fewer steps than the normal one
    metric: success_steps
    higher: normal at 0.1 m
    lower: [joint at 0.1 m, log at 0.1 m, log-no-threshold at 0.1 m, joint-log at 0.1 m]
  - says: At 0.05 m the joint penalty succeeds most often
    higher: joint at 0.05 m
    lower: [normal at 0.05 m, log at 0.05 m, log-no-threshold at 0.05 m, joint-log at 0.05 m]
  # Not his conclusions: where all succeed in the end, these ask who gets there sooner. The agent without a threshold
  # is left out, as in its training's evaluations only the last step of an episode counts.
  - says: "Sooner: the log reward teaches sooner than the normal one"
    metric: training_success
    higher: log at 0.1 m
    lower: normal at 0.1 m
  - says: "Sooner: the joint penalty teaches sooner, with either reward"
    metric: training_success
    higher: [joint at 0.1 m, joint-log at 0.1 m]
    lower: [normal at 0.1 m, log at 0.1 m]
