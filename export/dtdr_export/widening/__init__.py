"""A bundle from a few examples a tool, widened from the schemas. Start at pipeline.py."""
