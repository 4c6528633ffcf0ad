"""Where the user sees and changes an instance."""
