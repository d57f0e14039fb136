"""Hunts for the holes in a rubric, with no model."""
