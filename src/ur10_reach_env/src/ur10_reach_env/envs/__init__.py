"""Episodes of a task, their Gymnasium faces, and trained policies."""
