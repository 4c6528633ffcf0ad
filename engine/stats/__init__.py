"""Intervals, evidence and noise. Everything here takes plain arrays."""
