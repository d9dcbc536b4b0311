"""Thrown balls: the evaluation mode of the catch task, its scoring and its report."""
