"""The files that a subject works among."""
