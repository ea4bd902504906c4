"""The size of a spreadsheet's sheet, and of a report."""

ROWS, COLUMNS = 1_048_576, 16_384
ROWS_BELOW_HEADER = ROWS - 1
MOST_METRICS = 50  # each has a sheet, and a term in the formulas of the decision
