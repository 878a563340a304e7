"""A rerun that keeps its parent's model and learns only the new words, since little text was added."""
