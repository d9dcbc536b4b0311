"""Thrown balls: the task of meeting one, its terms, and what becomes of the ball."""
