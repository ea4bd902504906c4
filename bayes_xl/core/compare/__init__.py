"""Independent rates set against each other. Of two, X is the first and Y is the second."""
