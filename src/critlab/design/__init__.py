"""What an experiment compares: tasks, arms and guidance."""
