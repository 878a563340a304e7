"""What the commands that read a version do for a segmenter."""

from distcat.cli.queries import show_entries

lookup = show_entries
