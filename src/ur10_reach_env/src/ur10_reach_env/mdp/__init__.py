"""The vocabulary of a task: observations, actions, rewards and resets, and the `Task` that lists them."""
