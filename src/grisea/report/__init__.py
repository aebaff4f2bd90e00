"""Figures and HTML, from result objects."""
