"""Causes in words. A sentence claims no more than the bytes show."""
