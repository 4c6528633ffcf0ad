"""Being an application of the desktop: in its menu, and opening `.tally` files on a double click."""
