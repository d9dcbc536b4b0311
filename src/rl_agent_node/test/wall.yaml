robot: ur10e
mounting_height: 0
tool_offset: [0, 0, 0.15]
tool_radius: 0.04
boxes:
  - [-0.55, -1.5, 0, -0.45, 1.5, 2]
steps: 1000000  # A training's key, which the nodes pass over.
command_lead: 0.05  # It keeps commands in time on a busy machine.
