"""What `ur10-rl study cartpole-gap` and `ur10-rl study classics` run and report."""
