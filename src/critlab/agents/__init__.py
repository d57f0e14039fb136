"""pydantic-ai capabilities that put a judge or a critic in an agent's loop."""
