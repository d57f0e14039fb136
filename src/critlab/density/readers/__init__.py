"""The subjects that read the pages."""
