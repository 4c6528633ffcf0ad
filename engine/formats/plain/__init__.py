"""Plain text and tables, whose layout has to be worked out."""
