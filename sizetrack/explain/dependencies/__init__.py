"""Two footprints -> causes: packages that came, went or changed, and bytes that only moved."""
