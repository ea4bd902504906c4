"""Exact Bayesian inference as spreadsheet formulas."""
