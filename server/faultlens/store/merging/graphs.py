"""Lays graphs between lines, such as Joern's, over the statements that the traces know."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from faultlens.program.model import Dependence, Function, Program, SourceFile
from faultlens.store.formats.batch import Graph, Node
from faultlens.store.merging.paths import Workspace
from faultlens.store.merging.sources import statements_by_line

_WORD = re.compile(r"\w+")
_CANDIDATES = 4


def with_graphs(root: Path, program: Program, graphs: Sequence[Graph]) -> tuple[Program, list[str]]:
    """The program with the graphs' edges as its dependences, and the graphs that fit nowhere."""
    places = _Places(root, program, graphs)
    edges: dict[Dependence, None] = {}
    nodes: dict[int, Node] = {}
    unplaced = []
    for graph in graphs:
        ids = places.statements(graph)
        if all(id_ is None for id_ in ids):
            unplaced.append(graph.name)
        for id_, node in zip(ids, graph.nodes, strict=True):
            if id_ is not None and (id_ not in nodes or nodes[id_].kind == "other"):
                nodes[id_] = node
        for source, target, kind, variable in graph.edges:
            if (start := ids[source]) is not None and (end := ids[target]) is not None:
                edges[Dependence(start, end, kind, variable)] = None
    if not edges:
        return program, [graph.name for graph in graphs]
    offsets = program.offsets.tolist()
    files = (
        _annotated(f, offset, nodes) for f, offset in zip(program.files, offsets, strict=False)
    )
    return Program(tuple(files), tuple(edges)), unplaced


class _Places:
    def __init__(self, root: Path, program: Program, graphs: Sequence[Graph]) -> None:
        self._program = program
        self._by_line = [statements_by_line(file) for file in program.files]
        self._rows = [[_squeezed(row) for row in file.text.split("\n")] for file in program.files]
        index_of = {file.path: index for index, file in enumerate(program.files)}
        paths = {node.path for graph in graphs for node in graph.nodes if node.path}
        workspace = Workspace(root, paths)
        self._file_of: dict[str, int] = {}
        for path in paths:
            found = [path] if path in index_of else workspace.find(path)
            if len(found) == 1 and found[0] in index_of:
                self._file_of[path] = index_of[found[0]]

    def statements(self, graph: Graph) -> list[int | None]:
        if not any(node.path for node in graph.nodes):
            file = self._file_with_code(graph.nodes)
            return [None if file is None else self._statement(file, node) for node in graph.nodes]
        files = [self._file_of.get(node.path) for node in graph.nodes]
        return [
            self._statement(file, node) if file is not None and self._holds(file, node) else None
            for file, node in zip(files, graph.nodes, strict=True)
        ]

    def _file_with_code(self, nodes: list[Node]) -> int | None:
        """The one file that has most of a method's code on the right lines."""
        telling = [node for node in nodes if _squeezed(node.code)]
        words = ((node.line, word) for node in telling for word in _WORD.findall(node.code)[:1])
        votes = Counter(file for key in words for file in self._files_with_word.get(key, ()))
        candidates = [file for file, _ in votes.most_common(_CANDIDATES)]
        scores = Counter({f: sum(self._holds(f, node) for node in telling) for f in candidates})
        best = [*scores.most_common(2), (-1, 0), (-1, 0)]
        # Not all of it: Joern rewrites some code, such as a loop over a collection.
        return best[0][0] if best[1][1] < best[0][1] > len(telling) / 2 else None

    @cached_property
    def _files_with_word(self) -> dict[tuple[int, str], list[int]]:
        found = defaultdict(list)
        for index, file in enumerate(self._program.files):
            for line, row in enumerate(file.text.split("\n"), 1):
                for word in set(_WORD.findall(row)):
                    found[line, word].append(index)
        return found

    def _holds(self, file: int, node: Node) -> bool:
        rows = self._rows[file]
        return node.line <= len(rows) and _squeezed(node.code) in rows[node.line - 1]

    def _statement(self, file: int, node: Node) -> int | None:
        if (first := self._by_line[file].get(node.line)) is None:
            return None
        offset = int(self._program.offsets[file])
        return self._by_start.get((file, node.line, node.column), first + offset)

    @cached_property
    def _by_start(self) -> dict[tuple[int, int, int], int]:
        placed = zip(self._program.file_of.tolist(), self._program.statements, strict=True)
        return {(file, s.line, s.column): id_ for id_, (file, s) in enumerate(placed)}


def _squeezed(code: str) -> str:
    return "".join(code.split())


def _annotated(file: SourceFile, offset: int, nodes: dict[int, Node]) -> SourceFile:
    """Take from the nodes the kinds and functions that the traces' producer did not know."""
    functions = list(file.functions)
    index_of = {function.name: index for index, function in enumerate(functions)}
    statements = []
    for id_, statement in enumerate(file.statements, offset):
        if (node := nodes.get(id_)) and not statement.successors:
            if node.function and not file.functions[statement.function].name:
                if node.function not in index_of:
                    index_of[node.function] = len(functions)
                    functions.append(Function(node.function))
                statement = replace(statement, function=index_of[node.function])
            if statement.kind == "other":
                statement = replace(statement, kind=node.kind)
        statements.append(statement)
    return replace(file, statements=tuple(statements), functions=tuple(functions))
