"""The built-in assistant, over a person's own files."""
