"""What a file name says about a build: its series, and its place in that series."""
