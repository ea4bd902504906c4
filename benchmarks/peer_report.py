"""The peer of `report`: what an analyst would write with pandas, SciPy and openpyxl.

    python peer_report.py TABLE LAYOUT FOLDER [SPLIT_BY]

LAYOUT holds the cells of one of our reports, so that both sides write the same formatted formulas.
Unlike ours, these workbooks store no values.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from scipy import stats

BOLD = Font(bold=True)


def write_report(table, layout, path):
    book = Workbook()
    results = book.active
    results.title = "Results"
    results.append(layout["header"])
    for row, values in enumerate(table.itertuples(index=False), 2):
        results.append([*values, *(formula.format(row=row) for formula in layout["formulas"])])
        for column, number_format in layout["formats"]:
            results.cell(row, column).number_format = number_format

    for name, cells in layout["pages"].items():
        page = book.create_sheet(name)
        for address, value, number_format, bold in cells:
            page[address] = value
            page[address].number_format = number_format
            if bold:
                page[address].font = BOLD

    alpha, beta = 1 + table.successes, 1 + table.trials - table.successes
    chart = BarChart()
    chart.add_data(Reference(results, min_col=len(layout["header"]), min_row=2, max_row=21))
    chart.y_axis.scaling.min = stats.beta.ppf(0.025, alpha, beta).min()
    chart.y_axis.scaling.max = stats.beta.ppf(0.975, alpha, beta).max()
    book["Summary"].add_chart(chart, "A20")
    book.save(path)


def main(table_path, layout_path, folder, split_by=None):
    table, layout = pd.read_csv(table_path), json.loads(Path(layout_path).read_text())
    Path(folder).mkdir(exist_ok=True)
    for name, part in table.groupby(split_by) if split_by else [("report", table)]:
        write_report(part, layout, Path(folder, f"{name}.xlsx"))


if __name__ == "__main__":
    main(*sys.argv[1:])
