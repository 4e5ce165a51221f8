"""Which GPUs run a build, and which would suffer without some of its code."""
