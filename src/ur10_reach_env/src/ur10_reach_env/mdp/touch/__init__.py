"""The vocabulary of the tasks that touch: free bodies on a table, which are pushed, or grasped and carried."""
