# The UR10. README.md in this folder explains the keys and names the sources.
# The meshes are those of example-robot-data's ur10_robot.urdf.
reach: 1.3
payload: 10
lengths: [0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922]
speed: [120, 120, 180, 180, 180, 180]
effort: [330, 330, 150, 56, 56, 56]
links:
  base:
    shapes:
      - {mesh: base, position: [0, 0, 0], degrees: [0, 0, 0]}
  shoulder:
    mass: 7.1
    centre: [0.021, -0.027, 0]
    inertia: [0.03408, 0.00425, 0.00002, 0.02156, -0.00008, 0.03529]
    shapes:
      - {mesh: shoulder, position: [0, 0, 0], degrees: [0, 0, 180]}
    coarse:
      - {capsule: [[0, -0.012, -0.03], [0, -0.012, 0.002]], radius: 0.107}
  upper_arm:
    mass: 12.7
    centre: [-0.232, 0, 0.158]
    inertia: [0.02814, 0.00005, -0.01561, 0.77068, 0.00002, 0.76943]
    shapes:
      - {mesh: upperarm, position: [0, 0, 0.220941], degrees: [90, 0, -90], cuts: [0.15, 0.45]}
    coarse:
      - {capsule: [[-0.006, 0, 0.12], [-0.006, 0, 0.208]], radius: 0.089}
      - {capsule: [[-0.521, 0, 0.176], [-0.065, 0, 0.176]], radius: 0.077}
      - {capsule: [[-0.608, 0, 0.141], [-0.608, 0, 0.205]], radius: 0.07}
  forearm:
    mass: 4.27
    centre: [-0.3323, 0, 0.068]
    inertia: [0.01014, 0.00008, 0.00916, 0.30928, 0, 0.30646]
    shapes:
      - {mesh: forearm, position: [0, 0, 0.049041], degrees: [90, 0, -90], cuts: [0.15, 0.45]}
    coarse:
      - {capsule: [[-0.013, 0, 0.047], [-0.013, 0, 0.07]], radius: 0.086}
      - {capsule: [[-0.535, 0, 0.048], [-0.088, 0, 0.048]], radius: 0.047}
      - {capsule: [[-0.571, 0, 0.023], [-0.571, 0, 0.091]], radius: 0.053}
  wrist_1:
    mass: 2
    centre: [0, -0.018, 0.007]
    inertia: [0.00296, 0, -0.00001, 0.00258, 0.00024, 0.00222]
    shapes:
      - {mesh: wrist1, position: [0, 0, -0.1149], degrees: [90, 0, 0]}
    coarse:
      - {capsule: [[0, -0.023, -0.007], [0, 0.002, -0.007]], radius: 0.067}
  wrist_2:
    mass: 2
    centre: [0, 0.018, -0.007]
    inertia: [0.00296, 0, 0.00001, 0.00258, 0.00024, 0.00222]
    shapes:
      - {mesh: wrist2, position: [0, 0, -0.1157], degrees: [0, 0, 0]}
    coarse:
      - {capsule: [[0, -0.002, -0.007], [0, 0.023, -0.007]], radius: 0.067}
  wrist_3:
    mass: 0.365
    centre: [0, 0, -0.026]
    inertia: [0.0004, 0, 0, 0.00041, 0, 0.00034]
    shapes:
      - {mesh: wrist3, position: [0, 0, -0.0922], degrees: [90, 0, 0]}
    coarse:
      - {capsule: [[0, 0, -0.023], [0, 0, -0.022]], radius: 0.048}
