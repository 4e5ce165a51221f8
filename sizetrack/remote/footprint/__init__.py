"""What an install brings: a wheel and its dependencies, for one Python and platform."""
