"""Numerical tools that know nothing of any distribution."""
