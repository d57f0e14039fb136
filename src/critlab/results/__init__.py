"""A stored run, and the figures that are computed from it."""
