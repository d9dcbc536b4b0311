question: >-
  Does a policy that was trained at a fifth of full speed work at full speed if it acts more often, and which action
  cycle rate is best to train at? Pereira's section 4.3.1.
settings: {task: reach-eval, algo: td3, steps: 2000000}
seeds: 5
agents:
  slow:
    task: reach
    steps: 1000000
    tests:
      its own speed: {}
      12.5 Hz: {speed_scale: 1, action_cycle_rate: 12.5}
      20 Hz: {speed_scale: 1, action_cycle_rate: 20}
      30 Hz: {speed_scale: 1, action_cycle_rate: 30}
      40 Hz: {speed_scale: 1, action_cycle_rate: 40}
      50 Hz: {speed_scale: 1, action_cycle_rate: 50}
      62.5 Hz: {speed_scale: 1, action_cycle_rate: 62.5}
  random: {algo: random, action_cycle_rate: 12.5}
  td3-12.5hz: {action_cycle_rate: 12.5}
  td3-20hz: {action_cycle_rate: 20}
  td3-30hz: {action_cycle_rate: 30}
  td3-40hz: {action_cycle_rate: 40}
published:  # The text. The rest stands only in his figures.
  slow at its own speed: {success_rate: 0.97}
  slow at 30 Hz: {success_rate: 0.41}
  slow at 40 Hz: {success_rate: 0.41}
claims:
  - says: A slow policy does worse at full speed, at any rate
    higher: slow at its own speed
    lower: [slow at 12.5 Hz, slow at 20 Hz, slow at 30 Hz, slow at 40 Hz, slow at 50 Hz, slow at 62.5 Hz]
  - says: At full speed its success peaks at 30 to 40 Hz
    higher: [slow at 30 Hz, slow at 40 Hz]
    lower: [slow at 12.5 Hz, slow at 62.5 Hz]
  - {says: 30 Hz is the best rate to train at, higher: td3-30hz, lower: [td3-12.5hz, td3-20hz, td3-40hz]}
  # Not his conclusion: where all succeed in the end, this asks who gets there sooner.
  - says: "Sooner: training at 30 Hz learns soonest"
    metric: training_success
    higher: td3-30hz
    lower: [td3-12.5hz, td3-20hz, td3-40hz]
