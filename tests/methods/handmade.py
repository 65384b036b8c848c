"""Programs and runs that are written out by hand, so that no test here depends on the recorder."""

import numpy as np

from faultlens.program.model import EXIT, Function, Program, SourceFile, Statement, ints
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.parameters import Parameters
from faultlens.traces.model import Failure, Run, TestRun, Trace


def statement(line, successors=(), defines="", uses="", kind=None, **fields):
    kind = kind or ("branch" if len(successors) > 1 else "assign")
    names = {"defines": tuple(defines.split()), "uses": tuple(uses.split())}
    return Statement(line, line, kind=kind, successors=tuple(successors), **names, **fields)


def program(statements, functions=None, path="a.c", dependences=()):
    functions = functions or [Function("f", 0)]
    text = "".join(f"line {n + 1}\n" for n in range(max(s.line for s in statements)))
    return Program((SourceFile(path, text, tuple(statements), tuple(functions)),), dependences)


def trace(*calls):
    """Each call is a list of statements. A list inside one is a call made by the step before."""
    steps, frames, callers = [], [], []

    def enter(call, caller):
        frame, last = len(callers), -1
        callers.append(caller)
        for item in call:
            if isinstance(item, list):
                enter(item, last)
            else:
                last = len(steps)
                steps.append(item)
                frames.append(frame)

    for call in calls:
        enter(call, -1)
    return Trace(np.unique(ints(steps)), ints(), ints(steps), ints(frames), ints(callers))


def run(program, failing, passing):
    tests = [TestRun(f"f{i}", "failed", t, failure=Failure()) for i, t in enumerate(failing)]
    tests += [TestRun(f"p{i}", "passed", t) for i, t in enumerate(passing)]
    return Run(program, tuple(tests))


def evidence(program, failing, passing, **parameters):
    return Evidence.of(run(program, failing, passing), Parameters(**parameters))


def by_statement(evidence, ranker):
    return dict(zip(evidence.candidates.tolist(), ranker(evidence).values.tolist(), strict=True))


# The paper's findmax. Ids are its node numbers, but its node 10 is 9 here, and 0 is the entry.
FINDMAX = program(
    [
        statement(11, [1], kind="entry"),
        statement(1, [2], "i"),
        statement(2, [3], "n"),
        statement(3, [4], "max"),
        statement(4, [5, 9], uses="i n", kind="loop"),
        statement(5, [6], "v"),
        statement(6, [7, 8], uses="v max"),
        statement(7, [8], "max", "v"),
        statement(8, [4], "i", "i"),
        statement(10, [EXIT], uses="max", kind="return"),
    ]
)


def findmax(*numbers):
    steps, greatest = [0, 1, 2, 3, 4], 0
    for number in numbers:
        steps += [5, 6, 7, 8, 4] if number > greatest else [5, 6, 8, 4]
        greatest = max(greatest, number)
    return trace([*steps, 9])


def findmax_evidence(**parameters):
    passing = [findmax(4), findmax(1, 2, 3), findmax(9, 5), findmax(-5, 6)]
    return evidence(FINDMAX, [findmax(-1)], passing, **parameters)


def random_program(random, functions=3):
    """Arbitrary control flow and data flow, in functions of which each pair shares a class."""
    statements, described = [], []
    for function in range(functions):
        first, size = len(statements), random.randint(2, 7)
        described.append(Function(f"f{function}", first, owner=f"C{function // 2}"))
        for index in range(first, first + size):
            onward = [index + 1 if index + 1 < first + size else EXIT]
            if first < index < first + size - 1 and random.random() < 0.5:
                onward += [
                    random.choice([s for s in range(first + 1, first + size) if s not in onward])
                ]
            kind = "entry" if index == first else "return" if onward == [EXIT] else None
            defines, uses = (" ".join(random.sample("xyz", random.randint(0, 2))) for _ in "du")
            shared = {name: ("g",) for name in ("reads", "writes") if random.random() < 0.2}
            statements.append(
                statement(index + 1, onward, defines, uses, kind, function=function, **shared)
            )
    return program(statements, described)


def random_call(random, program, depth=0):
    call, at = [], random.choice(program.functions).entry
    while at != EXIT and len(call) < 25:
        call.append(at)
        if depth < 2 and len(call) > 1 and random.random() < 0.15:
            call.append(random_call(random, program, depth + 1))
        at = random.choice(program.successors(at))
    return call


def random_traces(random, program, count):
    return [
        trace(*(random_call(random, program) for _ in range(random.randint(1, 2))))
        for _ in range(count)
    ]


def random_evidence(random, failing=1, passing=12, **parameters):
    made = random_program(random)
    traces = random_traces(random, made, failing + passing)
    return evidence(made, traces[:failing], traces[failing:], **parameters)
