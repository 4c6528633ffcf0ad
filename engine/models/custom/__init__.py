"""Distributions that users write themselves, in Python."""
