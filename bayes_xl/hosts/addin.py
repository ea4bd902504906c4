"""Where the add-ins' files are, and how a host starts our Python."""

from pathlib import Path

XLAM = "bayes_xl.xlam"

# Neither the host's environment variables nor its working folder may choose what gets imported.
# -I would do that too, but it also hides a package installed with `pip install --user`.
PYTHON_OPTIONS = ("-E", "-P")


def addin_folder() -> Path:
    """The copy of addin/ that a wheel carries, or else the checkout's own."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "addin"
    return packaged if packaged.is_dir() else package.parent / "addin"
