# The UR3e. README.md in this folder explains the keys and names the sources.
reach: 0.5
payload: 3
lengths: [0.15185, -0.24355, -0.2132, 0.13105, 0.08535, 0.0921]
speed: [180, 180, 180, 360, 360, 360]
effort: [54, 54, 28, 9, 9, 9]
links:
  base:
    shapes:
      - {cylinder: [[0, 0, -0.001], [0, 0, 0.057]], radius: 0.065}
      - {cylinder: [[0, 0, 0.056], [0, 0, 0.095]], radius: 0.052}
  shoulder:
    mass: 1.98
    centre: [0, 0, -0.02]
    inertia: [0.008093, 0, 0, 0.008093, 0, 0.005625]
    shapes:
      - {cylinder: [[0, 0, -0.058], [0, 0, 0.059]], radius: 0.056}
      - {cylinder: [[0, -0.063, 0], [0, -0.033, 0]], radius: 0.046}
    coarse:
      - {capsule: [[0, 0, -0.004], [0, 0, 0.005]], radius: 0.08}
  upper_arm:
    mass: 3.4445
    centre: [-0.11355, 0, 0.1157]
    inertia: [0.009619, 0, 0, 0.021728, 0, 0.021728]
    shapes:
      - {cylinder: [[0, 0, 0.062], [0, 0, 0.179]], radius: 0.055}
      - {capsule: [[-0.213, 0, 0.121], [-0.08, 0, 0.121]], radius: 0.04}
      - {cylinder: [[-0.244, 0, 0.065], [-0.244, 0, 0.177]], radius: 0.042}
      - {cylinder: [[-0.075, 0, 0.12], [-0.03, 0, 0.12]], radius: 0.046}
    coarse:
      - {capsule: [[0, 0, 0.083], [0, 0, 0.158]], radius: 0.061}
      - {capsule: [[-0.196, 0, 0.12], [-0.049, 0, 0.12]], radius: 0.049}
      - {capsule: [[-0.244, 0, 0.08], [-0.244, 0, 0.162]], radius: 0.046}
  forearm:
    mass: 1.437
    centre: [-0.1632, 0, 0.0238]
    inertia: [0.003544, 0, 0, 0.006545, 0, 0.006545]
    shapes:
      - {cylinder: [[0, 0, 0.032], [0, 0, 0.067]], radius: 0.043}
      - {capsule: [[-0.192, 0, 0.029], [-0.032, 0, 0.029]], radius: 0.034}
      - {cylinder: [[-0.213, 0, -0.02], [-0.213, 0, 0.078]], radius: 0.033}
      - {capsule: [[-0.013, 0, 0.03], [-0.009, 0, 0.03]], radius: 0.036}
    coarse:
      - {capsule: [[0, 0, 0.034], [0, 0, 0.055]], radius: 0.046}
      - {capsule: [[-0.185, 0, 0.028], [-0.036, 0, 0.028]], radius: 0.037}
      - {capsule: [[-0.211, 0, -0.006], [-0.211, 0, 0.064]], radius: 0.039}
  wrist_1:
    mass: 0.871
    centre: [0, -0.01, 0]
    inertia: [0.002085, 0, 0, 0.002085, 0, 0.00225]
    shapes:
      - {cylinder: [[0, -0.05, 0], [0, 0.047, 0]], radius: 0.036}
      - {cylinder: [[0, 0, -0.054], [0, 0, -0.016]], radius: 0.032}
    coarse:
      - {capsule: [[0, -0.004, -0.002], [0, 0.001, -0.002]], radius: 0.062}
  wrist_2:
    mass: 0.805
    centre: [0, 0.01, 0]
    inertia: [0.002085, 0, 0, 0.002085, 0, 0.00225]
    shapes:
      - {cylinder: [[0, -0.047, 0], [0, 0.051, 0]], radius: 0.035}
      - {cylinder: [[0, 0, -0.036], [0, 0, -0.014]], radius: 0.032}
    coarse:
      - {capsule: [[0, -0.014, 0], [0, 0.018, 0]], radius: 0.05}
  wrist_3:
    mass: 0.261
    centre: [0, 0, -0.02]
    inertia: [0.000136, 0, 0, 0.000136, 0, 0.000179]
    shapes:
      - {cylinder: [[0, 0, -0.042], [0, 0, 0.001]], radius: 0.032}
      - {cylinder: [[0, -0.038, -0.03], [0, -0.031, -0.03]], radius: 0.006}
    coarse:
      - {capsule: [[0, 0, -0.024], [0, 0, -0.023]], radius: 0.042}
