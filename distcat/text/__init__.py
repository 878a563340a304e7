"""Tokenisers, sentences as arrays, shards and counts."""
