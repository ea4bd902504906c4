"""What the installers for Excel and Calc share: the add-ins' files, and `doctor`'s checks.

Each host's `installer` module has a TITLE, is_present, is_installed, install, uninstall and
diagnose. The last yields a text for each check that passes, and raises a BayesError for the first
that fails. A message's second line is the cure.
"""

import math
import subprocess
import sys
from pathlib import Path

from bayes_xl.errors import BayesError

# A wheel carries a copy of addin/ inside the package. A checkout has it beside the package.
_PACKAGE = Path(__file__).resolve().parents[1]
ADDIN_FOLDER = _PACKAGE / "addin" if (_PACKAGE / "addin").is_dir() else _PACKAGE.parent / "addin"
XLAM = ADDIN_FOLDER / "bayes_xl.xlam"

# Neither the host's environment variables nor its working folder may choose what gets imported.
# -I would do that too, but it also hides a package installed with `pip install --user`.
PYTHON_OPTIONS = ("-E", "-P")

TEST_CALL = "BETA_PROB_GT", 13, 4, 0.5
TEST_ANSWER = 1 - 697 / 2**16  # The chance of at most 12 heads in 16 tosses.


class Note(str):
    """A finding that needs attention, though formulas may work all the same."""


def check_import(module: str) -> None:
    """Check that Python can import the module that answers a host's calls."""
    command = sys.executable, *PYTHON_OPTIONS, "-c", f"import {module}"
    done = subprocess.run(command, input="", capture_output=True, errors="replace")
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        cure = f"Install the bayes-xl package into {sys.executable} again, with pip."
        raise BayesError(f"Python cannot load the functions. {last_line}\n{cure}")


def check_answer(answer: object, channel: str, cure: str) -> str:
    """Check that the test formula gave the right answer through a host's own channel."""
    formula = "={}({},{},{})".format(*TEST_CALL)
    if isinstance(answer, float) and math.isclose(answer, TEST_ANSWER):
        return f"{formula} gives {answer:.5f} through {channel}."
    raise BayesError(f"{formula} gives {answer} through {channel}, not {TEST_ANSWER:.5f}.\n{cure}")
