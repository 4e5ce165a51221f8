"""One module for each file command, with `add_arguments` and a `run` for the exit status."""
