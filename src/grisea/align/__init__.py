"""Resampling and linear registration."""
