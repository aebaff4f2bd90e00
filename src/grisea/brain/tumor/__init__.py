"""Tumours: the default model for volumes and for slices, and two published methods."""
