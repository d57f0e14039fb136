"""Ablation: take parts out of the guidance, and see what changes."""
