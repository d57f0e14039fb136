"""pydantic-ai capabilities that put a judge or a critic in an agent's loop."""

from critlab.agents.guard import Guard
from critlab.agents.reflect import BestOf, Reflect

CAPABILITY_TYPES = (Reflect, BestOf, Guard)
"""What to give as `custom_capability_types`, so that a YAML agent spec can name these capabilities."""
