"""Throw-away copies of a workspace, and the walls around the commands that run in them."""
