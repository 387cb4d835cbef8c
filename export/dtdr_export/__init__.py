"""Trains a retriever from tools and demonstrations. Needs the `export` extra."""
