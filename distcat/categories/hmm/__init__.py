"""The tagger's hidden Markov model."""
