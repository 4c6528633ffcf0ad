"""Menu items and controls, each of which adds itself to the window."""
