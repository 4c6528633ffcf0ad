"""Playing a folder of saved scenes."""
