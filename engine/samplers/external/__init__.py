"""Samples from the user's code, commands and files."""
