"""The program dependence graph. Each function's part is derived when it is first asked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from faultlens.program.control import Decision, derive_control
from faultlens.program.definitions import derive_data
from faultlens.program.model import EXIT, Dependence, Program


def control_dependences(program: Program, function: int) -> dict[int, list[Decision]]:
    """For each statement of a function, the statements that decide whether it runs.

    What runs unconditionally depends on the function's entry. Do not change the result.
    """
    known = _known(program)
    if function not in known.control:
        members = statements_of(program, function)
        if program.dependences:
            known.control[function] = {
                s: [(edge.source, None) for edge in known.given[s] if edge.kind == "control"]
                for s in members
            }
        elif (entry := entry_of(program, function)) is None:
            known.control[function] = {statement: [] for statement in members}
        else:
            known.control[function] = derive_control(*_flow(program, members), entry)
    return known.control[function]


def local_dependences(program: Program, function: int) -> list[Dependence]:
    """The control dependences within a function, and those through its local variables."""
    known = _known(program)
    if function not in known.local:
        members = statements_of(program, function)
        control = [
            Dependence(source, statement, "control")
            for statement, decisions in control_dependences(program, function).items()
            for source in dict.fromkeys(source for source, _ in decisions)
        ]
        described = {statement: program.statements[statement] for statement in members}
        known.local[function] = control + derive_data(described, *_flow(program, members))
    return known.local[function]


def dependences(
    program: Program, functions: Iterable[int], calls: Iterable[tuple[int, int]] | None = None
) -> list[Dependence]:
    """Every dependence among the statements of some functions.

    `calls` pairs statements with the functions that they were seen to call. Without it, a
    statement may call any function whose name it mentions.
    """
    chosen = sorted(set(functions))
    members = [s for function in chosen for s in statements_of(program, function)]
    inside = set(members)
    if program.dependences:
        given = _known(program).given
        return [edge for s in members for edge in given[s] if edge.source in inside]
    edges = [edge for function in chosen for edge in local_dependences(program, function)]
    edges += _through_shared_names(program, members)
    results = {function: _results(program, function) for function in chosen}
    for caller, callee in _calls_by_name(program, chosen, members) if calls is None else calls:
        if caller in inside and callee in results:
            if (entry := entry_of(program, callee)) is not None:
                edges.append(Dependence(caller, entry, "call"))
            name = program.functions[callee].name
            edges += [Dependence(result, caller, "return", name) for result in results[callee]]
    return edges


def statements_of(program: Program, function: int) -> list[int]:
    known = _known(program)
    members: list[int] = known.members[known.starts[function] : known.starts[function + 1]].tolist()
    return members


def entry_of(program: Program, function: int) -> int | None:
    entry, members = program.functions[function].entry, statements_of(program, function)
    if entry is None or not members:
        return None
    return entry + int(program.offsets[program.file_of[members[0]]])


class _Known:
    """What has been worked out about one program."""

    def __init__(self, program: Program) -> None:
        self.members = np.argsort(program.function_of, kind="stable")
        sizes = np.bincount(program.function_of, minlength=len(program.functions))
        self.starts: list[int] = [0, *np.cumsum(sizes).tolist()]
        self.given: dict[int, list[Dependence]] = defaultdict(list)
        for edge in program.dependences:
            self.given[edge.target].append(edge)
        self.control: dict[int, dict[int, list[Decision]]] = {}
        self.local: dict[int, list[Dependence]] = {}


_KNOWN: WeakKeyDictionary[Program, _Known] = WeakKeyDictionary()


def _known(program: Program) -> _Known:
    if program not in _KNOWN:
        _KNOWN[program] = _Known(program)
    return _KNOWN[program]


def _flow(
    program: Program, members: list[int]
) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """Each statement's successors and handlers, as ids. Leaving the function is `EXIT`."""
    offset = int(program.offsets[program.file_of[members[0]]]) if members else 0
    ids = {statement - offset: statement for statement in members}
    successors = {s: [ids.get(t, EXIT) for t in program.statements[s].successors] for s in members}
    handlers = {s: [ids.get(t, EXIT) for t in program.statements[s].handlers] for s in members}
    return successors, handlers


def _through_shared_names(program: Program, members: list[int]) -> Iterator[Dependence]:
    """Globals and fields outlive a call, so any write may reach any read."""
    writers = defaultdict(list)
    for statement in members:
        for name in program.statements[statement].writes:
            writers[name].append(statement)
    for statement in members:
        for name in program.statements[statement].reads:
            for writer in writers.get(name, ()):
                yield Dependence(writer, statement, "data", name)


def _results(program: Program, function: int) -> list[int]:
    """The statements that hand a value or an exception to a function's caller."""
    kinds = ("return", "yield", "raise")
    return [s for s in statements_of(program, function) if program.statements[s].kind in kinds]


def _calls_by_name(
    program: Program, functions: list[int], members: list[int]
) -> Iterator[tuple[int, int]]:
    named = defaultdict(list)
    for function in functions:
        if program.functions[function].kind == "function":
            named[program.functions[function].name.rpartition(".")[2]].append(function)
    for statement in members:
        for name in dict.fromkeys(program.statements[statement].calls):
            for callee in named.get(name, ()):
                yield statement, callee
