"""The spreadsheet functions, each declared once, and the rules for cells that they all follow."""

from bayes_xl.functions.registry import FUNCTIONS, TOPICS
from bayes_xl.functions.rules.calls import call
from bayes_xl.functions.rules.grids import Result

__all__ = ["FUNCTIONS", "TOPICS", "Result", "call"]
