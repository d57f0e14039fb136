"""What an experiment puts its questions to."""
