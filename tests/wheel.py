"""The checkout as a wheel, to test what users really install."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
AWKWARD_NAME = "José O'Neil & Co"

_folder = tempfile.TemporaryDirectory(prefix="bayes-xl-wheel-")


@functools.cache
def built_wheel():
    options = "-q", "--no-deps", "--no-build-isolation", "--wheel-dir", _folder.name
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, CHECKOUT], check=True)
    return next(Path(_folder.name).glob("*.whl"))
