"""Lessons, presenting and guessing."""
