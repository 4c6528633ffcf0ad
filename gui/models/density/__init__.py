"""Pictures and tabs for densities."""
