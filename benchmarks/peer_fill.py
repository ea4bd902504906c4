"""The first half of `fill`'s peer: openpyxl sets the inputs. Calc then recalculates the files.

python peer_fill.py TEMPLATE TABLE FOLDER
"""

import csv
import sys
from pathlib import Path

from openpyxl import load_workbook

template, table, folder = map(Path, sys.argv[1:])
folder.mkdir(exist_ok=True)
book = load_workbook(template)
with table.open(newline="") as file:
    for number, row in enumerate(csv.DictReader(file)):
        for name, value in row.items():
            [(sheet, address)] = book.defined_names[name].destinations
            book[sheet][address] = float(value)
        book.save(folder / f"{number}.xlsx")
