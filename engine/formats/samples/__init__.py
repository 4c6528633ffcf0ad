"""Samples, as other programs write them."""
