"""Reads an analyst's CSV file or workbook."""

from bayes_xl.tables.model import BLANK_LABEL, Columns, CountOptions, Counts, SkippedRow

__all__ = ["BLANK_LABEL", "Columns", "CountOptions", "Counts", "SkippedRow"]
