"""Morphs: the prefixes, stems and suffixes inside words."""
