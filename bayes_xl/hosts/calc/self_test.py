"""Have a headless Calc, with the user's own profile, calculate the test formula."""

from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from bayes_xl.hosts.calc import office
from bayes_xl.hosts.calc.extension import SERVICE
from bayes_xl.hosts.findings import TEST_ARGUMENTS, TEST_FUNCTION

# An OpenDocument sheet, since an older Calc does not find an add-in's functions in an .xlsx.
ODF = "urn:oasis:names:tc:opendocument:xmlns"
FORMULA = f"{SERVICE.upper()}.{TEST_FUNCTION}({';'.join(map(str, TEST_ARGUMENTS))})"
SHEET = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{ODF}:office:1.0" xmlns:table="{ODF}:table:1.0"
 xmlns:of="{ODF}:of:1.2" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table><table:table-row>
<table:table-cell table:formula="of:={FORMULA}"/>
</table:table-row></table:table></office:spreadsheet></office:body></office:document>"""


def answer_from_calc() -> float | str:
    """The number, or else what the cell shows."""
    with TemporaryDirectory() as folder:
        sheet, out = Path(folder, "test.fods"), Path(folder, "out")
        sheet.write_text(SHEET, encoding="utf-8")
        office.run("soffice", "--headless", "--convert-to", "fods", "--outdir", out, sheet)
        result = out / sheet.name  # The only sign of success: soffice always exits with 0.
        cell = ElementTree.parse(result).find(".//{*}table-cell") if result.exists() else None
    if cell is None:
        return "no answer"
    values = {name.removeprefix(f"{{{ODF}:office:1.0}}"): value for name, value in cell.items()}
    if values.get("value-type") == "float":
        return float(values["value"])
    return "".join(cell.itertext()).strip()
