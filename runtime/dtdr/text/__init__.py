"""Words, numbers, units and dates: the only place for the rules of a language."""
