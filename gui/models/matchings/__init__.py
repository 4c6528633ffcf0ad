"""Pictures of matchings and permutations."""
