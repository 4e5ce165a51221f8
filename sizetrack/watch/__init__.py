"""The one judge: builds and rules become events, and events become incidents.

There is no clock and no database here. In the order of the work: `points` are what is read,
`review` applies the `rules`, `joining` puts events into incidents, and `life` says how each stands.
"""
