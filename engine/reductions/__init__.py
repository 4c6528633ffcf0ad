"""A counter from any sampler, and a sampler from any counter."""
