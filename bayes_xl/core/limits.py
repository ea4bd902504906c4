"""The range of alpha and beta over which the promised accuracy holds."""

SMALLEST_SHAPE = 0.001
LARGEST_SHAPE = 1e12
