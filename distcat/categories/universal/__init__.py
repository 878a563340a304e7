"""Universal part-of-speech tags, guessed from statistics that mean the same in every language."""
