"""A density run's part of each report."""
