"""The segmenter's features and dynamic programs."""
