"""Pictures and tabs for determinantal point processes."""
