"""Graph formats that have a specification."""
