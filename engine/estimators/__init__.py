"""Counts from trials, one file each."""
