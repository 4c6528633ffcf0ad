"""Pictures and tabs for spin systems and networks."""
