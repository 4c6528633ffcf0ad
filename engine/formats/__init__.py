"""Instances and samples, in and out."""
