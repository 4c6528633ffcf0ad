"""Checking a sampler from start to end: the run, shrinking its instance, and the report."""
