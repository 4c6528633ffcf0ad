"""What every layer uses: errors, budgets, parameters, registries, kernels and random streams."""
