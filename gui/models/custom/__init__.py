"""A distribution of the user's own: its code, its states and its file."""
