"""The tabs that every model has."""
