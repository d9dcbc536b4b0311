question: How long should PPO's rollout be, on the base state? Pereira's section 4.2.3.
settings: {task: reach, algo: ppo, target_frame: base, steps: 2000000}
seeds: 5
agents:
  ppo-512: {n_steps: 512}
  ppo-1024: {n_steps: 1024}
  ppo-2048: {n_steps: 2048}
  ppo-4096: {n_steps: 4096}
published:  # Table 4.7, and the text's training times.
  ppo-512: {success_rate: 0.02, training_hours: 14.8,
    all_return: -326.53, all_final_distance: 1.06, all_steps: 297.74, all_elapsed_time: 22.657}
  ppo-1024: {success_rate: 0.05, training_hours: 13.84,
    all_return: -343.76, all_final_distance: 0.99, all_steps: 269.53, all_elapsed_time: 20.466}
  ppo-2048: {success_rate: 0.38, training_hours: 12,
    all_return: -223.72, all_final_distance: 0.40, all_steps: 170.11, all_elapsed_time: 12.854}
  ppo-4096: {success_rate: 0.09, training_hours: 12.95,
    all_return: -419.26, all_final_distance: 0.81, all_steps: 239.84, all_elapsed_time: 18.215}
claims:
  - {says: Rollouts shorter than 2048 steps do worse, higher: ppo-2048, lower: [ppo-512, ppo-1024]}
  - {says: A rollout of 4096 steps does worse, higher: ppo-2048, lower: ppo-4096}
  # Not his conclusion: where all succeed in the end, this asks who gets there sooner.
  - says: "Sooner: a rollout of 2048 steps learns soonest"
    metric: training_success
    higher: ppo-2048
    lower: [ppo-512, ppo-1024, ppo-4096]
