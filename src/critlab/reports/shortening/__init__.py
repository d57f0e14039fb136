"""The plans and results of `ablate` and `improve`."""
