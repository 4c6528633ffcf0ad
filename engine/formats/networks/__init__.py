"""Markov and Bayesian networks, and their evidence."""
