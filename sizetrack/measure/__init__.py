"""From a file to a Report. Nothing in a build is ever run, imported or used as a path."""
