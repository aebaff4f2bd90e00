"""`grisea tumor`."""
