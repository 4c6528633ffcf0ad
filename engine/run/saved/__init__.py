"""The shape of a .tally file. It is a package of its own so that pydantic is imported only when needed."""
