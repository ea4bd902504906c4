"""The failures that a user can mend. The command line prints them without a traceback."""


class BayesError(ValueError):
    """Bad data, a bad file or a broken set-up. The message names the cause and the cure."""


class UsageError(BayesError):
    """An option that is missing, malformed or at odds with another."""
