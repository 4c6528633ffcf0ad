"""Counting from sampling, and sampling from counting, by self-reduction."""
