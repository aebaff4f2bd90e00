"""`grisea gui`."""
