"""What would shrink one build, what would not, and how to get it under a limit."""
