"""Our tasks, one in each file."""
