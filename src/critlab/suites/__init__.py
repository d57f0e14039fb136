"""Experiments that are written down in files."""
