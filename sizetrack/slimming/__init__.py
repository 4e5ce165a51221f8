"""Take the code for other GPUs out of linked libraries, with no rebuild."""
