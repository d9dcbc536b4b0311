question: >-
  How closely does each part of the end-effector state follow the reward, as PPO learns? Pereira's section 4.1.3.
settings: {task: reach}
seeds: 5
measure: correlation
episodes: 300
agents:
  random: {algo: random}
  ppo:
    algo: ppo
    steps: 1000000
    tests:
      10%: {progress: 0.1}
      50%: {progress: 0.5}
      100%: {}
published:  # His text gives the correlations as approximate.
  random: {inner_correlation_r: -1}
  ppo at 10%: {inner_correlation_r: -1}
  ppo at 50%: {inner_correlation_r: -1}
  ppo at 100%: {correlation_r: -0.25, inner_correlation_r: -1, success_rate: 0.85}
claims:
  - says: The distance r is the part of the state that follows the reward most closely
    metric: correlation_lead
    higher: &all [random, ppo at 10%, ppo at 50%, ppo at 100%]
    lower: 0
  - says: That correlation is strongest for the random agent
    metric: correlation_r
    higher: [ppo at 10%, ppo at 50%, ppo at 100%]
    lower: random
  - says: Without an episode's last step it is close to -1
    metric: inner_correlation_r
    higher: -0.95
    lower: *all
  - says: Once PPO has learnt, the shoulder's position rises with the reward
    metric: inner_correlation_shoulder_position
    higher: [ppo at 50%, ppo at 100%]
    lower: 0
  - says: Once PPO has learnt, wrist 1's position falls with the reward
    metric: inner_correlation_wrist1_position
    higher: 0
    lower: [ppo at 50%, ppo at 100%]
