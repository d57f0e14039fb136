"""Improvement: find a shorter guidance on some tasks, and prove it on the others."""
