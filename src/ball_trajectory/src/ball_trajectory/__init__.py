"""Throws, recorded flights and the predictors of where a ball comes down."""
