"""Reads plain orders with no language model, from what a few examples taught. Start at reader.py."""
