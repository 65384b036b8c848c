"""States in words."""

from faultlens.program.model import Program
from faultlens.rankers.bnpdg.states import Node


def describe_state(program: Program, node: Node, state: int) -> str:
    """What a statement did, as in "Was false" or "Ran with `max` from line 3"."""
    label = node.labels[state]
    if isinstance(label, str):
        return {"T": "Was true", "F": "Was false", "⊥": "Had no outcome"}.get(label, "Ran")
    # Origins that never vary say nothing.
    others = [set(other) for other in node.labels if isinstance(other, tuple)]
    telling = [origin for origin in label if not all(origin in other for other in others)]
    origins = [describe_origin(program, node.statement, *origin) for origin in telling[:2]]
    return f"Ran with {' and '.join(origins)}" if origins else "Ran"


def describe_origin(program: Program, user: int, variable: str, source: int) -> str:
    name = variable.rpartition(":")[2]  # A global's name may start with its file.
    what = f"`{name}`" if variable else "a call"
    return f"{what} from {describe_place(program, source, user)}"


def describe_place(program: Program, statement: int, seen_from: int) -> str:
    line = program.statements[statement].line
    is_near = program.file_of[statement] == program.file_of[seen_from]
    return f"line {line}" if is_near else f"{program.file(statement).path}:{line}"
