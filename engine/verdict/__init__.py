"""Tests of a sampler's output, and what they find."""
