"""Two reports become causes, one report becomes advice, and both become words."""
