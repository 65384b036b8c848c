"""Records `main()` of each named module with `sys.settrace`, and prints the records as JSON.

It runs in the interpreter under test, on code without probes, and shares nothing with the recorder.
A statement is known by its first line, and a function's entry by the negative of that.
"""

import ast
import dis
import importlib
import inspect
import json
import sys

SUSPENDABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
PREDICATES = ("If", "While", "For", "AsyncFor", "ExceptHandler", "match_case")


def line_of(node):
    return getattr(node, "pattern", node).lineno


def statements_by_line(tree):
    found = {}
    for node in ast.walk(tree):  # Inner statements come later, and take their lines back.
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # A docstring.
        if isinstance(node, (ast.stmt, ast.ExceptHandler)) or hasattr(node, "guard"):
            first = min([line_of(node), *(d.lineno for d in getattr(node, "decorator_list", ()))])
            last = getattr(node, "end_lineno", None) or node.body[-1].end_lineno
            found.update(dict.fromkeys(range(first, last + 1), node))
    return found


def is_clean_up(frame, node):
    """The compiler gives code of its own, as at the end of a `finally`, the line before it."""
    code, offset = frame.f_code, frame.f_lasti
    while dis.opname[code.co_code[offset]] == "EXTENDED_ARG":
        offset += 2
    name, argument = dis.opname[code.co_code[offset]], code.co_code[offset + 1]
    if name == "RERAISE" or (name == "COPY" and argument == 3):
        return True
    if not isinstance(node, (ast.Assign, ast.Expr, ast.Assert, ast.Raise, ast.Return)):
        return False
    is_none = name == "LOAD_CONST" and code.co_consts[argument] is None
    if sys.version_info < (3, 10):  # noqa: UP036
        return is_none or not name.startswith(("LOAD_", "BUILD_", "END_ASYNC_FOR"))
    return name.startswith(("POP_", "JUMP_")) and name != "POP_TOP"


class Activation:
    def __init__(self, number, definition):
        self.number = number
        self.last = definition
        self.step = None
        self.undecided = None


class Oracle:
    def __init__(self, filename):
        with open(filename, encoding="utf-8") as file:
            self.statements = statements_by_line(ast.parse(file.read()))
        self.filename = filename
        self.activations = {}
        self.steps, self.frames, self.callers, self.branches = [], [], [], set()
        self.switched_at = -2  # How many steps there were at the last suspension or resumption.
        self.unsure = []

    def trace(self, frame, event, argument):
        code = frame.f_code
        if code.co_filename != self.filename or code.co_name.startswith(("<", "__annotate")):
            return None
        own = self.activations.get(frame)
        if event == "call" and own is None:
            self.enter(frame)
        elif event == "line":
            if not is_clean_up(frame, node := self.statements[frame.f_lineno]):
                self.reach(own, node)
        elif event == "exception":
            if argument[0] not in (StopIteration, StopAsyncIteration):
                own.undecided = None
        elif code.co_flags & SUSPENDABLE and (event == "call" or self.is_suspending(frame)):
            self.switched_at = len(self.steps)
        elif event == "return":
            self.decide(own, None)
        return self.trace

    def is_suspending(self, frame):
        here, *following = frame.f_code.co_code[frame.f_lasti :: 2][:2]
        names = [dis.opname[code] for code in (here, *following)]
        return names[0] in ("YIELD_VALUE", "RESUME") or names[-1] == "YIELD_FROM"

    def enter(self, frame):
        caller = frame.f_back
        while caller and caller not in self.activations:
            caller = caller.f_back
        definition = self.statements[frame.f_code.co_firstlineno]
        own = self.activations[frame] = Activation(len(self.callers), definition)
        self.callers.append(self.activations[caller].step if caller else -1)
        self.unsure.append(self.switched_at > self.callers[-1])
        self.add(own, -definition.lineno)

    def reach(self, own, node):
        is_leaving = isinstance(node, (ast.With, ast.AsyncWith)) and (
            node.lineno < line_of(own.last) <= node.end_lineno
        )
        if node is own.last or is_leaving or self.is_return_resumed(own, node):
            return
        self.decide(own, node)
        own.last = node
        own.undecided = node if type(node).__name__ in PREDICATES else None
        self.add(own, line_of(node))

    def is_return_resumed(self, own, node):
        """Some versions go back to the line of a jump once its `finally` has run."""
        is_jump = isinstance(node, (ast.Return, ast.Break, ast.Continue))
        return is_jump and line_of(own.last) > node.lineno

    def decide(self, own, following):
        if node := own.undecided:
            self.branches.add((line_of(node), following is node.body[0]))
        own.undecided = None

    def add(self, own, line):
        own.step = len(self.steps)
        self.steps.append(line)
        self.frames.append(own.number)


def record(name):
    module = importlib.import_module(name)
    oracle = Oracle(module.__file__)
    sys.settrace(oracle.trace)
    try:
        result = module.main()
    finally:
        sys.settrace(None)
    fields = {name: getattr(oracle, name) for name in ("steps", "frames", "callers", "unsure")}
    return {**fields, "branches": sorted(oracle.branches), "result": repr(result)}


if __name__ == "__main__":
    sys.path.insert(0, "")
    print(json.dumps({name: record(name) for name in sys.argv[1:]}))
