"""The picture of a Hamiltonian cycle or path."""
