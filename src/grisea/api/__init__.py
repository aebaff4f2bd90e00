"""The public calls: read, run, save."""
