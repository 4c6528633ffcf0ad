"""Matchings, perfect matchings and permanents."""
