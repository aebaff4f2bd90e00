"""Many scans: running them on workers, summing them up, and reviewing them."""
