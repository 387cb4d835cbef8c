"""The user's files: where they are, how they are read, and how changes reach them safely."""
