"""Trials that are still to come: what they will show, and how many are needed."""
