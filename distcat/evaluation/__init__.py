"""Scores against gold labels, which no other package sees."""
