"""Readers of other tools' results, and the pairing of what they read into one run."""
