"""Spans and events for experiments and grades."""
