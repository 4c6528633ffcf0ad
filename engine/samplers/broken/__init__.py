"""Deliberate mistakes, for the verdict to catch."""
