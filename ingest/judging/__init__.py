"""Events from many series become incidents, which are explained and announced."""
