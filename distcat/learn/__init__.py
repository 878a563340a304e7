"""Maxent distributions and their trainers; knows no particular model."""
