"""Determinantal point processes."""
