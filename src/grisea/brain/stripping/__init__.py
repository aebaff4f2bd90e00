"""Classical skull stripping of a volume or a single slice, of any contrast."""
