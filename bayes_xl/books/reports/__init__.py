"""The workbook that `bayes-xl report` writes, and the index of a split report."""
