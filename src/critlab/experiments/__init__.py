"""Runs every task on every arm, and stores each answer once."""
