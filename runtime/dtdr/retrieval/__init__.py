"""Ranks the tools that may come next, and points at their arguments."""
