"""Runs a trained policy on a UR arm at its action cycle rate."""
