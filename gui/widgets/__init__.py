"""The theme, and widgets that know nothing of samplers."""
