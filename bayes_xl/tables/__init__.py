"""Reads an analyst's CSV file or workbook."""
