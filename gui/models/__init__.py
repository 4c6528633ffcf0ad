"""Each family's pictures and tabs, named as in the engine. Nothing imports them."""
