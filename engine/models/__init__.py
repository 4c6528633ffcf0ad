"""A package for each family of models. Nothing imports one: the registries find them."""
