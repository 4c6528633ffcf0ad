"""Exact counts, marginals and samples, by methods that serve several models."""
