"""What in one build is the same thing in the other. Swapping the builds changes no pair."""
