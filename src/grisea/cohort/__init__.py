"""Many scans on an executor."""
