"""Graders that need no model: pure, synchronous, and able to say why."""
