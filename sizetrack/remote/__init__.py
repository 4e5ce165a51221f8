"""All that talks to an index: listings, downloads, outlines and footprints."""
