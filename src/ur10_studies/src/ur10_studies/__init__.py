"""Experiments over several seeds, and the search for better settings."""
