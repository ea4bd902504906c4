"""Choosing a Beta prior: from stated beliefs, from earlier groups, or to stand for a sceptic."""
