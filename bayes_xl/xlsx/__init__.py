"""A user's own workbook, read and then written again with new values and no other change.

No library does this: each drops the parts of a file that it does not know.
"""

from bayes_xl.xlsx.workbook import Workbook
from bayes_xl.xlsx.writer import Writer

__all__ = ["Workbook", "Writer"]
