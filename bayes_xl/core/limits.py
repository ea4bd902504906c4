"""The promised accuracy, and the range of shape parameters over which it holds."""

SMALLEST_SHAPE = 0.001
LARGEST_SHAPE = 1e12

# Relative errors. Where rounding could move a result by more, it is withheld.
PROBABILITY_ERROR = 1e-9
FIT_ERROR = 1e-7  # of fitted shapes, and of a tipping point
