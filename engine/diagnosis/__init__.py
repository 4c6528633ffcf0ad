"""Checking a sampler: findings, shrinking and the report."""
