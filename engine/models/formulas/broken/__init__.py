"""Samplers of formulas with deliberate, classic faults."""
