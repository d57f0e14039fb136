"""Checks the figures that a Markdown document publishes against the runs that they come from."""
