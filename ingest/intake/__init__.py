"""How builds come in: listing sources, choosing and queueing files, and pushes."""
