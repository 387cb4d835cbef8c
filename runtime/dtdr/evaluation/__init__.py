"""Measures quality and speed on a user's own requests."""
