"""Runs a trained policy on a UR10 at its action cycle rate."""
