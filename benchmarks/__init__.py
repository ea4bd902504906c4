"""Times bayes-xl through each interface, beside its peers. Run it with python -m benchmarks."""
