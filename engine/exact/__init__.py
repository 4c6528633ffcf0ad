"""The truth: exact counts, marginals and samples."""
