# An arm on a table with a wall behind it and a gripper on it. Measure your own; lengths are in m, in base_link.
mounting_height: 0
tool_offset: [0, 0, 0.15]
tool_radius: 0.06
tool_mass: 1.0  # In kg, with what it holds.
boxes:
  - [-1.0, -2, 0, -0.9, 2, 2]  # The lowest x, y, z, then the highest.
