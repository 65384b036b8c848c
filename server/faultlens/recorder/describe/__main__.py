"""Answers each line of JSON on standard input, a path and a text, with one that describes it."""

import gc
import json
import sys

from .source import describe

gc.disable()  # Syntax trees hold no cycles.
sys.setrecursionlimit(10_000)  # A long `elif` chain is a deep tree.
for request in sys.stdin.buffer:
    path, text = json.loads(request)
    try:
        answer = describe(path, text)
    except (SyntaxError, ValueError, RecursionError):
        answer = {"path": path, "text": "", "statements": [], "functions": []}
    print(json.dumps(answer), flush=True)
