"""Gaussian mixtures in the plane, and samplers that follow their score."""
