"""The plots that both the window and the report show, described once."""
