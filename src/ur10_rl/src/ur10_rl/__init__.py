"""The ur10-rl command line."""
