"""Tagging files, tables and DataFrames."""
