"""`grisea cord learn` and `grisea cord segment`."""
