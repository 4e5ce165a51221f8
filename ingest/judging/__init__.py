"""Loads histories, hands them to `sizetrack.watch`, and saves and announces what it says."""
