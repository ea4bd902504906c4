"""Runs the VBA of a built add-in in pyOpenVBA's interpreter, which has a model of Excel."""

import re

from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication

# The interpreter cannot call a DLL. A test that needs one supplies functions of the same names.
NOT_INTERPRETED = re.compile(r"^(Attribute |Private Declare ).*\n", re.MULTILINE)


def excel_with(addin):
    """A model of Excel with one empty workbook, which holds the add-in's code."""
    excel = ExcelApplication()
    excel.add_workbook()
    with ExcelFile(addin) as file:
        modules = file.vba_modules()
    for name, source in modules.items():
        kind = "document" if "VB_Base" in source else "standard"
        excel.add_module(NOT_INTERPRETED.sub("", source), name=name, kind=kind)
    return excel
