"""What a problem is built from: formulas, graphs, matrices, points, preferences and networks."""
