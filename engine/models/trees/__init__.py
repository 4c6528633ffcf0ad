"""Spanning trees, arborescences and, through the BEST theorem, Eulerian circuits."""
