"""GPU code inside a binary: finding it, listing its kernels, and saying whose it is."""
