"""The types that every part shares: a request, its answer and the verdict on it."""
