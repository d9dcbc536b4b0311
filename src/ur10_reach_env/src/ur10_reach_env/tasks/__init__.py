"""What a task is, the parts that tasks are built from, and our own."""
