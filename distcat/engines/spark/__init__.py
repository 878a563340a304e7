"""Spark as an engine. It uses only DataFrames, so that classic and Connect sessions take the same path."""
