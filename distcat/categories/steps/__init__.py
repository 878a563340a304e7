"""The steps of `induce`, one file each."""
