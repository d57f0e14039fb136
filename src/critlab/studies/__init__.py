"""Questions that are answered with runs: which guidance matters, and whether a grader is right."""
