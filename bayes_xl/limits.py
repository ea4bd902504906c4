"""The size of a spreadsheet's sheet."""

ROWS, COLUMNS = 1_048_576, 16_384
ROWS_BELOW_HEADER = ROWS - 1
