"""Reads the DOT files of `joern-export --repr pdg` (or cpg14), one graph to a method.

They name no source file, so each node keeps some of its code, by which the file is found later.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from faultlens.program.model import DependenceKind, Kind
from faultlens.store.formats.batch import Batch, Graph, Node
from faultlens.store.formats.reading import MalformedError, line_number, read_text

# Joern escapes `"`, `<` and `>` inside labels, so the only tags in them are its own.
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LABEL = r'\[\s*+label\s*+=\s*+(?:<(?P<html>(?:[^<>]|</?\w++/?>)*+)>|"(?P<plain>[^"]*+)")\s*+\]'
_STATEMENT = re.compile(
    rf"""\s*+(?:
        digraph\s*+(?P<graph>"[^"]*+"|[^\s{{]*+)\s*+\{{
      | (?P<close>\}})
      | (?:node|edge|graph)\s*+\[(?:{_QUOTED}|[^\]"])*+\]
      | "?(?P<id>\d++)"?(?:\s*+->\s*+"?(?P<target>\d++)"?)?(?:\s*+{_LABEL})?
    )[ \t]*+;?""",
    re.VERBOSE | re.DOTALL,
)
_NEWER = re.compile(r"([^,<]*), (\d+)<BR/>(.*)", re.DOTALL)  # TYPE, LINE<BR/>CODE
_OLDER = re.compile(r"\(([^,<]*),([^<]*)\)<SUB>(\d+)</SUB>")  # (TYPE,CODE)<SUB>LINE</SUB>
_EDGES: dict[str, DependenceKind] = {"DDG": "data", "CDG": "control"}
_KINDS: dict[str, Kind] = {"METHOD": "entry", "PARAM": "entry", "RETURN": "return"}


def read(path: Path, batch: Batch) -> None:
    method: _Method | None = None
    line = 1
    for line, found in _statements(path):
        try:
            if found["graph"] is not None and not method:
                method = _Method(html.unescape(found["graph"].strip('"')))
            elif found["graph"] is not None or not method:
                raise ValueError("Expected `digraph NAME {`, and a `}` to end each graph.")
            elif found["close"]:
                if graph := method.graph():
                    batch.graphs.append(graph)
                method = None
            elif found["target"]:
                method.add_edge(found["id"], found["target"], found["plain"] or "")
            elif found["plain"]:
                raise ValueError("This label has no line number. Export with a newer Joern.")
            elif found["id"]:
                method.add_node(found["id"], found["html"] or "")
        except ValueError as error:
            raise MalformedError(path, line, error) from error
    if method:
        raise MalformedError(path, line, "The file ends before the graph's `}`.")


def _statements(path: Path) -> Iterator[tuple[int, re.Match[str]]]:
    text = read_text(path).rstrip()
    offset, line = 0, 1
    while offset < len(text):
        if not (found := _STATEMENT.match(text, offset)):
            rest = text[offset:].lstrip()
            line += text.count("\n", offset, len(text) - len(rest))
            problem = f"Expected DOT from `joern-export --repr pdg`, not {rest[:60]!r}."
            raise MalformedError(path, line, problem)
        line += found[0].count("\n")
        offset = found.end()
        yield line, found


class _Method:
    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes: dict[str, Node] = {}
        self._edges: list[tuple[str, str, DependenceKind, str]] = []

    def add_node(self, id_: str, label: str) -> None:
        if newer := _NEWER.fullmatch(label):
            type_, line, code = newer.groups()
        elif older := _OLDER.fullmatch(label):
            type_, code, line = older.groups()
        else:
            return  # It has no line, as in the stub of a library's function.
        # METHOD_RETURN is on the method's first line, which would then depend on all the rest.
        if type_ != "METHOD_RETURN" and line_number(line):
            # Some labels go on after the code, and long code is cut short with "...".
            code = re.split(r",|\n|\.\.\.", html.unescape(code.partition("<")[0]), maxsplit=1)[0]
            kind = _KINDS.get(type_, "other")
            self._nodes[id_] = Node(int(line), code=code, function=self._name, kind=kind)

    def add_edge(self, source: str, target: str, label: str) -> None:
        type_, colon, variable = html.unescape(label).partition(":")
        if not colon or type_ not in (*_EDGES, "AST", "CFG"):
            raise ValueError("This edge has no type. Export with `--repr pdg`.")
        # Joern joins the method to whatever has no other source, by a DDG edge with no variable.
        if type_ == "CDG" or (type_ == "DDG" and variable.strip()):
            self._edges.append((source, target, _EDGES[type_], variable.strip()))

    def graph(self) -> Graph | None:
        index_of = {id_: index for index, id_ in enumerate(self._nodes)}
        nodes = list(self._nodes.values())
        edges = [
            (index_of[source], index_of[target], kind, variable)
            for source, target, kind, variable in self._edges
            if source in index_of and target in index_of
            # Within a line, these only join the parts of one expression.
            if self._nodes[source].line != self._nodes[target].line
        ]
        return Graph(self._name, nodes, edges) if edges else None
