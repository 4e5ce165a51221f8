"""Queued builds are claimed, fetched, measured and stored."""
