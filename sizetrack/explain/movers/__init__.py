"""What moved inside a cause, by name. Both its sentence and its evidence draw on these."""
