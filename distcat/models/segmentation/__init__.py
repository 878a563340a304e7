"""Word segmentation: a unigram model over substrings."""
