"""Stable matchings, through their rotations."""
