"""The dashboard and the REST API. It has no tables of its own."""
