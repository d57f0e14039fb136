"""A real language model on this CPU, with no key."""
