"""Filters on arrays."""
