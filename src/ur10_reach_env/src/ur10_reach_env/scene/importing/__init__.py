"""From the files that a lab has to a cell: URDF, MoveIt scenes, meshes and joint limits."""
