"""Regular expressions that keep their meaning across dialects, and have a time limit."""
