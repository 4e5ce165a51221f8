"""The work of `sizetrack history`."""
