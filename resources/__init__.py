"""Examples, lessons and icons."""
