"""The assistant's tools. Each takes the Task, then words copied from the request; code does the rest."""
