"""The aligner's tables, features and dynamic programs."""
