"""`grisea fast` and `grisea bet`."""
