"""Generative models: each is a dynamic program and its features."""
