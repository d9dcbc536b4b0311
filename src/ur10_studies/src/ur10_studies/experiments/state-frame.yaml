question: >-
  Is a target easier to learn in the end effector's frame than in the base's, and does TD3 or PPO learn it better?
  Pereira's sections 4.1.1 and 4.1.2.
settings: {task: reach}
seeds: 5
agents:
  random: {algo: random}
  ppo-base: {algo: ppo, target_frame: base, steps: 2000000}
  td3-base: {algo: td3, target_frame: base, steps: 2000000}
  ppo-effector: {algo: ppo, steps: 1000000}
  td3-effector: {algo: td3, steps: 1000000}
published:  # Tables 4.1 to 4.7, and the text's training times.
  random: {success_rate: 0.02,
    all_return: -372.13, all_final_distance: 1.36, all_steps: 294.90, all_elapsed_time: 21.799,
    success_return: 78.34, success_final_distance: 0.10, success_steps: 81.00, success_elapsed_time: 5.931,
    failure_return: -381.33, failure_final_distance: 1.38, failure_steps: 299.27, failure_elapsed_time: 22.123,
    failure_collision_rate: 0.04}
  ppo-base: {success_rate: 0.38, training_hours: 12,
    all_return: -223.72, all_final_distance: 0.40, all_steps: 170.11, all_elapsed_time: 12.854,
    success_return: 43.90, success_final_distance: 0.09, success_steps: 113.61, success_elapsed_time: 8.530,
    failure_return: -387.74, failure_final_distance: 0.59, failure_steps: 204.74, failure_elapsed_time: 15.504,
    failure_collision_rate: 0.68}
  td3-base: {success_rate: 0.84, training_hours: 14,
    all_return: 3.18, all_final_distance: 0.12, all_steps: 101.84, all_elapsed_time: 7.559,
    success_return: 52.66, success_final_distance: 0.09, success_steps: 82.26, success_elapsed_time: 6.083,
    failure_return: -256.59, failure_final_distance: 0.25, failure_steps: 204.62, failure_elapsed_time: 15.310,
    failure_collision_rate: 0.44}
  ppo-effector: {success_rate: 0.85, training_hours: 6.5,
    success_return: 62.63, success_final_distance: 0.09, success_steps: 61.04, success_elapsed_time: 4.584,
    failure_return: -448.99, failure_final_distance: 1.03, failure_steps: 282.80, failure_elapsed_time: 21.738,
    failure_collision_rate: 0.47}
  td3-effector: {success_rate: 0.97, training_hours: 7.2,
    success_return: 59.95, success_final_distance: 0.09, success_steps: 69.47, success_elapsed_time: 5.168,
    failure_return: -109.07, failure_final_distance: 0.34, failure_steps: 300.00, failure_elapsed_time: 22.878,
    failure_collision_rate: 0.00}
claims:
  - {says: "On the base state, both learners beat a random agent", higher: [td3-base, ppo-base], lower: random}
  - {says: "On the base state, TD3 beats PPO", higher: td3-base, lower: ppo-base}
  - says: On the end-effector state, both learners beat a random agent
    higher: [td3-effector, ppo-effector]
    lower: random
  - {says: "On the end-effector state, TD3 beats PPO", higher: td3-effector, lower: ppo-effector}
  - {says: "TD3 does better on the end-effector state, in half the steps", higher: td3-effector, lower: td3-base}
  - {says: "PPO does better on the end-effector state, in half the steps", higher: ppo-effector, lower: ppo-base}
  - says: On the end-effector state, PPO reaches its targets in fewer steps than TD3
    metric: success_steps
    higher: td3-effector
    lower: ppo-effector
  # Not his conclusions: where all succeed in the end, these ask who gets there sooner.
  - says: "Sooner: TD3 learns sooner on the end-effector state, even over half the steps"
    metric: training_success
    higher: td3-effector
    lower: td3-base
  - says: "Sooner: PPO learns sooner on the end-effector state, even over half the steps"
    metric: training_success
    higher: ppo-effector
    lower: ppo-base
