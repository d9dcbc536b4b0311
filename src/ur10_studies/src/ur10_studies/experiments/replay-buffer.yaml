question: How large should TD3's replay buffer be, on the base state? Pereira's section 4.2.2.
settings: {task: reach, algo: td3, target_frame: base, steps: 2000000}
seeds: 4
agents:
  td3-250k: {buffer_size: 250000}
  td3-500k: {buffer_size: 500000}
  td3-1000k: {buffer_size: 1000000}
  td3-2000k: {buffer_size: 2000000}
published:  # Table 4.6, and the text's training times.
  td3-250k: {success_rate: 0.59, training_hours: 14.9,
    all_return: -33.05, all_final_distance: 0.25, all_steps: 177.14, all_elapsed_time: 13.226}
  td3-500k: {success_rate: 0.88, training_hours: 15.2,
    all_return: 23.61, all_final_distance: 0.11, all_steps: 89.14, all_elapsed_time: 6.620}
  td3-1000k: {success_rate: 0.84, training_hours: 14,
    all_return: 3.18, all_final_distance: 0.12, all_steps: 101.84, all_elapsed_time: 7.559}
  td3-2000k: {success_rate: 0.55, training_hours: 14.7,
    all_return: -34.29, all_final_distance: 0.22, all_steps: 179.43, all_elapsed_time: 13.405}
claims:
  - {says: A buffer of a quarter of the steps is best, higher: td3-500k, lower: [td3-250k, td3-1000k, td3-2000k]}
  - {says: The smallest and the largest buffer do worse, higher: [td3-500k, td3-1000k], lower: [td3-250k, td3-2000k]}
  # Not his conclusion: where all succeed in the end, this asks who gets there sooner.
  - says: "Sooner: a buffer of a quarter of the steps learns soonest"
    metric: training_success
    higher: td3-500k
    lower: [td3-250k, td3-1000k, td3-2000k]
