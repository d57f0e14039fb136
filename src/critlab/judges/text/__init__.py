"""Reads an answer as models write them: code fences, reasoning, markup and comments."""
