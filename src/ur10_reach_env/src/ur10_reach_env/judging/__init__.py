"""How good a policy is: evaluation, baselines, robustness and reports."""
