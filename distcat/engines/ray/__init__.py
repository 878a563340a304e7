"""Ray as an engine. Import `connection` first: it sets what Ray reads on import."""
