"""A comparison and a git clone -> the commits that touch what moved."""
