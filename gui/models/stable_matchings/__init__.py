"""The picture of a stable matching."""
