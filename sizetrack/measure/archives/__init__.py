"""Archive formats. Each module hands an archive's regular files to a Collector."""
