"""Clocks, and the tables that their readings go into."""

import subprocess
import sys
import time
from dataclasses import dataclass, replace

# A process starts with its parent's peak memory as its own, so a small one must launch it.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def best_time(work, budget=1.0):
    """The shortest of as many runs as fit the budget, in seconds."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        work()
        end = time.perf_counter()
        best = min(best, end - start)
        if end > deadline:
            return best


def run_process(*command, cwd=None):
    """The seconds and the peak megabytes of a whole process, which must succeed."""
    reading = subprocess.check_output(
        [sys.executable, "-c", STOPWATCH, *map(str, command)], cwd=cwd
    )
    seconds, kilobytes = map(float, reading.split())
    return seconds, kilobytes / 1024


def duration(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def print_table(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


@dataclass
class Race:
    """One row of the speed table. The errors are the worst on a sample, against the oracle."""

    work: str
    peer: str
    goal: float
    ours: float
    theirs: float
    our_error: float | None = None
    their_error: float | None = None
    show = staticmethod(duration)

    HEADER = ("work", "beside", "ours", "theirs", "ratio", "goal", "our error", "their error")

    def per_call(self, calls):
        return replace(self, ours=self.ours / calls, theirs=self.theirs / calls)

    def cells(self):
        ratio = self.theirs / self.ours
        goal = f"{self.goal}x" if ratio >= self.goal else f"{self.goal}x: **missed**"
        errors = ["" if e is None else f"{e:.0e}" for e in (self.our_error, self.their_error)]
        measured = f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.3g}x"
        return (
            self.work,
            self.peer,
            self.show(self.ours),
            self.show(self.theirs),
            measured,
            goal,
            *errors,
        )


class MemoryRace(Race):
    show = staticmethod("{:.0f} MB".format)
