"""Looks for wrong answers that a rubric would pass, with no model."""
