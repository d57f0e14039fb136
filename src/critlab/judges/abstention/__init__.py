"""Detects an answer that declines, with a grammar for each language."""
