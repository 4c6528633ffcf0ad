"""Experiment in, snapshots out."""
