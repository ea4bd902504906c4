"""Writes workbooks: style, layout, the templates and the report."""
