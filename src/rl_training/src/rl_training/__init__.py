"""Learning on any Gymnasium environment: runs, evaluation, reports and the policy file."""
