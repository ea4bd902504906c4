"""The long sweep, as a Markdown table: python -m tests.accuracy [--times N] [FUNCTION ...]."""

import argparse
import math
import sys

from tests.accuracy.sweep import all_checks

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("functions", nargs="*", metavar="FUNCTION")
parser.add_argument("--times", type=int, default=25, help="draws, as a multiple of CI's")
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

failed = False
print("| function | check | draws | refused | worst error | promise |")
print("| --- | --- | --: | --: | --: | --- |")
for check in all_checks():
    if options.functions and check.function not in options.functions:
        continue
    draws = check.run(check.quick * options.times, options.seed)
    answered = [(math.inf if math.isnan(e) else e, args) for args, e in draws if e is not None]
    worst, arguments = max(answered, key=lambda draw: draw[0])
    counts = f"{len(draws):,} | {len(draws) - len(answered)}"
    error = f"{worst:.0e}" if worst else "0"
    promise = f"{check.limit:.0e} {check.measure}" if check.limit else check.measure
    print(f"| {check.function} | {check.label} | {counts} | {error} | {promise} |", flush=True)
    if worst > check.limit:
        failed = True
        print(f"{check.function}{arguments} is off by {worst:.3g}", file=sys.stderr)
sys.exit(failed)
