"""The files that an index, a page of links, a conda channel or a folder lists."""
