"""Grades stored answers, and records which graders did it."""
