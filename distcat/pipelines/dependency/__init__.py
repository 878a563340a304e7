"""The parts of `parse`: reading tagged text, and choosing the tags that a grammar is over."""
