"""A robot in its cell, and that scene for each simulator and viewer."""
