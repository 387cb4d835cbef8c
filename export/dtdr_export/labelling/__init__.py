"""`dtdr export --teacher`: a language model writes requests and labels them, and what passes is saved.

collecting.py decides what to ask for, prompts.py asks through client.py, and checks.py judges the answers.
This teacher is not the sentence encoder of teacher.py, which the student is distilled from.
"""

from dtdr_export.labelling.collecting import add_examples

__all__ = ["add_examples"]
