"""Build addin/bayes_xl.xlam, on any system: `python -m bayes_xl.hosts.excel.build`.

Only developers run this. It needs pyOpenVBA, from the `test` extra.
"""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from pyopenvba import ExcelFile  # type: ignore[import-untyped]

from bayes_xl.hosts.addin import XLAM, addin_folder
from bayes_xl.hosts.excel.vba import modules

PROPERTIES = b"""<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<coreProperties xmlns="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>bayes-xl</dc:title></coreProperties>"""


def build() -> bytes:
    """The add-in. The same source always gives the same parts."""
    with TemporaryDirectory() as folder:
        path = Path(folder, XLAM)
        with ExcelFile.create_new(path) as addin:
            _add_modules(addin)
            addin.save()
        return _with_own_properties(path)


def _add_modules(addin: ExcelFile) -> None:
    project = addin.vba_project()
    for name, source in modules().items():
        source = source.replace("\n", "\r\n")
        if name in project.module_names():  # ThisWorkbook, whose attributes must stay.
            addin.set_module(name, addin.get_module(name) + source)
        else:
            project.add_module(name, source)
    project.delete_module("Module1")


def _with_own_properties(path: Path) -> bytes:
    """pyOpenVBA's blank file names its own author."""
    result = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(result, "w") as new:
        for part in old.infolist():
            is_properties = part.filename == "docProps/core.xml"
            new.writestr(part, PROPERTIES if is_properties else old.read(part))
    return result.getvalue()


if __name__ == "__main__":
    (addin_folder() / XLAM).write_bytes(build())
