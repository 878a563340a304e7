"""What the commands that read a version do for a parser."""

from distcat.cli.queries import show_entries

lookup = show_entries
