"""Call the methods of an object in another Python, by lines of JSON over its standard streams.

The scripts in this folder run in LibreOffice's Python, or in a Windows Python under Wine.
"""

import json
import sys
import traceback


class Remote:
    def __init__(self, process):
        self._process = process

    def ask(self, method, *arguments):
        print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        answer = json.loads(line) if line else {"error": self._process.communicate()[1]}
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["result"]


def serve(target):
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"result": getattr(target, method)(*arguments)}
        except Exception:
            answer = {"error": traceback.format_exc()}
        print(json.dumps(answer), flush=True)
