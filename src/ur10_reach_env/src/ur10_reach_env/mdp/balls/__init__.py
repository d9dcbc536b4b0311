"""Thrown balls: their supply, the task of meeting them, and its scoring."""
