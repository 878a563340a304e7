"""The report of a segmenter, of words or of morphs."""
