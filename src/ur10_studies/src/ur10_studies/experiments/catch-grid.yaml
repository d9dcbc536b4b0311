question: >-
  How much of the catching plane does the agent with the joint penalty reach within a ball's flight of 1.2 s? Pereira's
  section 4.3.3.
settings: {task: catch, algo: td3, steps: 2000000}
seeds: 5
measure: grid
episodes: 200
agents:
  joint: {reward: joint}
published:  # 298 and 154 of 300 targets, and table 4.8.
  joint: {grid_reached: 0.993, grid_in_time: 0.513, success_rate: 0.985}
claims:
  - {says: Nearly every target is reached (over 95%), metric: grid_reached, higher: joint, lower: 0.95}
  - {says: Only about half are reached in time (under 60%), metric: grid_in_time, higher: 0.6, lower: joint}
