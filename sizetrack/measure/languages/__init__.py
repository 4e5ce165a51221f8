"""What a language's compiler leaves in a binary that says whose code it is."""
