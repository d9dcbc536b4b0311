"""Episodes of a task, their Gymnasium environments, and trained policies."""
