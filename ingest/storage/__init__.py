"""Reports at rest: storing, loading, thinning and moving them."""
