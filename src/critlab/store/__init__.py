"""A run's SQLite file, and the records in it."""
