"""What there is to say of a cause, as findings. Nothing here is worded."""
