"""Readers, tokenisers, shards and counts."""
