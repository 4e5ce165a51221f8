"""Pages to attach to an issue: one file each, with no script and no outside request."""
