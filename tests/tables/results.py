def results(counts):
    """Each result as a tuple of its labels, successes and trials."""
    numbers = counts.successes.tolist(), counts.trials.tolist()
    return list(zip(*counts.labels.values(), *numbers, strict=True))
