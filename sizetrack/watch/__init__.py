"""Ordered sizes and rules become events. There is no clock and no database here."""
