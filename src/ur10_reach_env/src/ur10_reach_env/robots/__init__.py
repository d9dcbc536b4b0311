"""The UR models: their numbers, kinematics, limits and references."""
