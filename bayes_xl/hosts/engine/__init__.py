"""The embedded engine, which gives formulas their values with no spreadsheet program.

formualizer does the calculating. This package makes it agree with a spreadsheet, and refuses
what it would get wrong.
"""

from bayes_xl.hosts.engine.calculation import Calculation, evaluate
from bayes_xl.hosts.engine.cells import Content, Error, Formula, Position, Value

__all__ = ["Calculation", "Content", "Error", "Formula", "Position", "Value", "evaluate"]
