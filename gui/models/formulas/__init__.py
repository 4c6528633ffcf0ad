"""Pictures and tabs for formulas."""
