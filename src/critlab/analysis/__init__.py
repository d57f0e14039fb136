"""Questions put to a run's attempts: other outcomes, slices, rounds and labels."""
