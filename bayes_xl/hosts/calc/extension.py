"""Build the Calc extension, an .oxt file, from the declarations of the functions."""

import json
import sys
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from bayes_xl.functions import FUNCTIONS
from bayes_xl.functions.declaration import Function
from bayes_xl.hosts.installation import ADDIN_FOLDER, PYTHON_OPTIONS
from bayes_xl.version import __version__

IDENTIFIER = "org.bayesxl"
SERVICE = f"{IDENTIFIER}.Functions"
SHIM = "bayes_xl_calc.py"
WORKER = "bayes_xl.hosts.calc.worker"
WORKER_COMMAND = (sys.executable, *PYTHON_OPTIONS, "-m", WORKER)
TIMEOUT = 60  # Seconds for the worker to start or answer: a first start can be slow.

XML = '<?xml version="1.0" encoding="UTF-8"?>'

DESCRIPTION = f"""{XML}
<description xmlns="http://openoffice.org/extensions/description/2006">
  <identifier value="{IDENTIFIER}"/>
  <version value="{{version}}"/>
  <display-name><name lang="en">bayes-xl</name></display-name>
</description>
"""

MANIFEST = f"""{XML}
<m:manifest xmlns:m="http://openoffice.org/2001/manifest">
  <m:file-entry m:full-path="types.idl"
    m:media-type="application/vnd.sun.star.uno-typelibrary;type=RDB"/>
  <m:file-entry m:full-path="services.components"
    m:media-type="application/vnd.sun.star.uno-components"/>
  <m:file-entry m:full-path="CalcAddIns.xcu"
    m:media-type="application/vnd.sun.star.configuration-data"/>
</m:manifest>
"""

# Not also a com.sun.star.sheet.AddIn: Calc loads those at its start, so a broken Python would stop
# every spreadsheet from opening. CalcAddIns.xcu lets it wait for the first call.
COMPONENTS = f"""{XML}
<components xmlns="http://openoffice.org/2010/uno-components">
  <component loader="com.sun.star.loader.Python" uri="./{SHIM}">
    <implementation name="{SERVICE}"><service name="{SERVICE}"/></implementation>
  </component>
</components>
"""


def extension_files(
    command: Sequence[str] = WORKER_COMMAND, timeout: float = TIMEOUT
) -> dict[str, str]:
    """The text of each file in an extension whose worker is started by `command`."""
    settings = {
        "service": SERVICE,
        "functions": list(FUNCTIONS),
        "command": command,
        "timeout": timeout,
    }
    return {
        "META-INF/manifest.xml": MANIFEST,
        "services.components": COMPONENTS,
        "types.idl": _interface(),
        "CalcAddIns.xcu": _configuration(),
        "settings.json": json.dumps(settings, indent=2),
        SHIM: (ADDIN_FOLDER / "calc" / SHIM).read_text(encoding="utf-8"),
    }


def version_of(files: dict[str, str]) -> str:
    """The package's version with a checksum, by which `doctor` knows a stale extension."""
    return f"{__version__}.{zlib.crc32(json.dumps(files).encode())}"


def write_extension(folder: Path, files: dict[str, str]) -> Path:
    path = folder / "bayes_xl.oxt"
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("description.xml", DESCRIPTION.format(version=version_of(files)))
        for name, text in files.items():
            package.writestr(name, text)
    return path


def _interface() -> str:
    """The functions in UNO's IDL. Only an argument of type `any` may be left empty.

    Calc gives it a single blank cell as 0, and no other type does better: the text types turn
    numbers into formatted text, and XCellRange refuses a number or a formula's result. See
    ScInterpreter::ScExternal in LibreOffice's sc/source/core/tool/interpr4.cxx.
    """
    methods = ""
    for name, function in FUNCTIONS.items():
        parameters = ", ".join(f"[in] any a{i}" for i in range(len(function.arguments)))
        methods += f"  sequence< sequence< any > > {name}({parameters});\n"
    return f"module org {{ module bayesxl {{ interface XFunctions {{\n{methods}}}; }}; }};\n"


def _configuration() -> str:
    """The names and the help that Calc shows."""
    functions = "\n".join(map(_function_node, FUNCTIONS.values()))
    return f"""{XML}
<oor:component-data xmlns:oor="http://openoffice.org/2001/registry"
    oor:name="CalcAddIns" oor:package="org.openoffice.Office">
  <node oor:name="AddInInfo">
    {_node(SERVICE, f'<node oor:name="AddInFunctions">{functions}</node>')}
  </node>
</oor:component-data>
"""


def _function_node(function: Function) -> str:
    parameters = "".join(
        _node(f"a{i}", _texts(DisplayName=argument.name, Description=argument.wizard_help))
        for i, argument in enumerate(function.arguments)
    )
    # The compatibility name is the one that is read from an .xlsx file, and written to it.
    name = function.name
    return _node(
        name,
        _texts(DisplayName=name, CompatibilityName=name, Description=function.help)
        + '<prop oor:name="Category"><value>Add-In</value></prop>'
        + f'<node oor:name="Parameters">{parameters}</node>',
    )


def _node(name: str, content: str) -> str:
    return f'<node oor:name="{name}" oor:op="replace">{content}</node>'


def _texts(**texts: str) -> str:
    return "".join(
        f'<prop oor:name="{name}"><value xml:lang="en-US">{escape(text)}</value></prop>'
        for name, text in texts.items()
    )
