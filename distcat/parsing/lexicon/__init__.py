"""What a parser found in its corpus: each word's arcs, and the word order."""
