"""Judging a policy by thrown balls: the evaluation, its summary and its report."""
