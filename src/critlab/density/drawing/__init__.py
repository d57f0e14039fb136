"""Lays text out on pages, and draws them."""
