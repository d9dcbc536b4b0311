"""What stands between any command and a real arm."""
