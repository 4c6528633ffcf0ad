"""Spin systems and Markov networks: weights that are products of small tables."""
