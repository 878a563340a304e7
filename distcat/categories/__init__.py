"""Word categories and their tagger."""
