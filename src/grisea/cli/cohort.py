"""`grisea run`."""
