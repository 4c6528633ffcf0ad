"""Formulas, in DIMACS or as people type them."""
