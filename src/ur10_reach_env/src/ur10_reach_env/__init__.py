"""The UR10, its arms, its tasks and their Gymnasium environments."""
