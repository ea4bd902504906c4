"""Small jobs for the tests of parallel work. Worker processes import them from here."""

import os
import time

from bayes_xl.errors import BayesError
from bayes_xl.xlsx.package import write_zip


def wait_for_a_second_process(meeting, item):
    """Return the item and this process's id, once two processes have been here."""
    (meeting / str(os.getpid())).touch()
    deadline = time.monotonic() + 60
    while len(list(meeting.iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    print("a stray line of output")
    return item, os.getpid()


def die_in_a_worker(meeting, parent, item):
    wait_for_a_second_process(meeting, item)
    if os.getpid() != parent:
        os._exit(1)
    return item


def refuse_one(meeting, item):
    wait_for_a_second_process(meeting, item)
    if item == 1:
        raise BayesError("item 1 is bad")
    return item


def write_text(text, path):
    if text == "bad":
        raise BayesError("that item is bad")
    path.write_text(text)
    return len(text)


def write_half_and_hang(meeting, text, path):
    path.write_text("half")
    (meeting / str(os.getpid())).touch()
    time.sleep(60)


def write_workbook(rows, path):
    with path.open("wb") as file:
        write_zip(file, {"sheet.xml": [os.urandom(16) for _ in range(rows)]})
