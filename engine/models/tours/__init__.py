"""Hamiltonian cycles and paths."""
