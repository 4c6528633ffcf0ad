"""Computations about an experiment that stand beside its run."""
