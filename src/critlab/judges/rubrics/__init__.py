"""The rubric: its checks, its file, its self-test and its audit."""
