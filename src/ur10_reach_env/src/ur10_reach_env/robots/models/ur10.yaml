# The UR10. README.md in this folder explains the keys and names the sources.
# Masses, inertias, efforts and meshes are those of example-robot-data's ur10_robot.urdf.
reach: 1.3
payload: 10
lengths: [0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922]
speed: [120, 120, 180, 180, 180, 180]
effort: [330, 330, 150, 54, 54, 54]
links:
  base:
    shapes:
      - {mesh: base, position: [0, 0, 0], degrees: [0, 0, 0]}
  shoulder:
    mass: 7.778
    centre: [0, 0, 0]
    inertia: [0.0314743125769, 0, 0, 0.0314743125769, 0, 0.021875625]
    shapes:
      - {mesh: shoulder, position: [0, 0, 0], degrees: [0, 0, 180]}
    coarse:
      - {capsule: [[0, -0.012, -0.03], [0, -0.012, 0.002]], radius: 0.107}
  upper_arm:
    mass: 12.93
    centre: [-0.306, 0, 0.220941]
    inertia: [0.036365625, 0, 0, 0.421753803798, 0, 0.421753803798]
    shapes:
      - {mesh: upperarm, position: [0, 0, 0.220941], degrees: [90, 0, -90], cuts: [0.15, 0.45]}
    coarse:
      - {capsule: [[-0.006, 0, 0.12], [-0.006, 0, 0.208]], radius: 0.089}
      - {capsule: [[-0.521, 0, 0.176], [-0.065, 0, 0.176]], radius: 0.077}
      - {capsule: [[-0.608, 0, 0.141], [-0.608, 0, 0.205]], radius: 0.07}
  forearm:
    mass: 3.87
    centre: [-0.28615, 0, 0.049041]
    inertia: [0.010884375, 0, 0, 0.111069694097, 0, 0.111069694097]
    shapes:
      - {mesh: forearm, position: [0, 0, 0.049041], degrees: [90, 0, -90], cuts: [0.15, 0.45]}
    coarse:
      - {capsule: [[-0.013, 0, 0.047], [-0.013, 0, 0.07]], radius: 0.086}
      - {capsule: [[-0.535, 0, 0.048], [-0.088, 0, 0.048]], radius: 0.047}
      - {capsule: [[-0.571, 0, 0.023], [-0.571, 0, 0.091]], radius: 0.053}
  wrist_1:
    mass: 1.96
    centre: [0, 0, -0.1149]
    inertia: [0.0051082479567, 0, 0, 0.0055125, 0, 0.0051082479567]
    shapes:
      - {mesh: wrist1, position: [0, 0, -0.1149], degrees: [90, 0, 0]}
    coarse:
      - {capsule: [[0, -0.023, -0.007], [0, 0.002, -0.007]], radius: 0.067}
  wrist_2:
    mass: 1.96
    centre: [0, 0, -0.1157]
    inertia: [0.0051082479567, 0, 0, 0.0051082479567, 0, 0.0055125]
    shapes:
      - {mesh: wrist2, position: [0, 0, -0.1157], degrees: [0, 0, 0]}
    coarse:
      - {capsule: [[0, -0.002, -0.007], [0, 0.023, -0.007]], radius: 0.067}
  wrist_3:
    mass: 0.202
    centre: [0, 0, -0.0922]
    inertia: [0.000526462289415, 0, 0, 0.000568125, 0, 0.000526462289415]
    shapes:
      - {mesh: wrist3, position: [0, 0, -0.0922], degrees: [90, 0, 0]}
    coarse:
      - {capsule: [[0, 0, -0.023], [0, 0, -0.022]], radius: 0.048}
