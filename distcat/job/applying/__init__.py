"""Applying a model to a corpus on any engine, with its results in a Parquet table."""
