"""Self-contained additions to the window: each brings its own menu items and controls."""
