"""The spreadsheet functions, each declared once, and the rules for cells that they all follow."""

from bayes_xl.functions.calling import Result, call
from bayes_xl.functions.registry import FAMILIES, FUNCTIONS

__all__ = ["FAMILIES", "FUNCTIONS", "Result", "call"]
