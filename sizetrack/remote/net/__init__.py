"""HTTP as pip does it, for the file commands and the workers alike."""
