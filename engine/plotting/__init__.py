"""Plots as plain data, which the window paints and a report writes as SVG."""
