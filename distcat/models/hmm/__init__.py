"""The hidden Markov tagger."""
