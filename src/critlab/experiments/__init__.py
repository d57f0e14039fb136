"""Tasks × arms × trials: run once, stored, graded as often as wanted."""
