"""Dependence graphs in networkx's node-link JSON."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from faultlens.program.model import Dependence, DependenceKind, Kind, Program
from faultlens.store.formats.batch import Graph, Node
from faultlens.store.formats.reading import LineNumber


class _Node(Struct):
    id: int | str
    path: str
    line: LineNumber
    column: int = 0
    function: str = ""
    kind: Kind = "other"
    code: str = ""


class _Edge(Struct):
    source: int | str
    target: int | str
    kind: DependenceKind
    variable: str = ""


class _Document(Struct, kw_only=True):
    directed: bool = True
    multigraph: bool = True
    graph: dict[str, msgspec.Raw] = {}
    nodes: list[_Node]
    edges: list[_Edge] | msgspec.UnsetType = msgspec.UNSET
    links: list[_Edge] | msgspec.UnsetType = msgspec.UNSET  # The name before networkx 3.6.


def decode(text: str, name: str) -> Graph:
    document = msgspec.json.decode(text, type=_Document)
    if not document.directed:
        raise ValueError("A dependence graph must be directed - at `$.directed`")
    index_of = {node.id: index for index, node in enumerate(document.nodes)}
    edges = []
    for key, listed in (("edges", document.edges), ("links", document.links)):
        for index, edge in enumerate(listed or ()):
            for end in (edge.source, edge.target):
                if end not in index_of:
                    raise ValueError(f"No node has the id {end!r} - at `$.{key}[{index}]`")
            edges.append((index_of[edge.source], index_of[edge.target], edge.kind, edge.variable))
    nodes = [Node(n.line, n.column, n.path, n.code, n.function, n.kind) for n in document.nodes]
    return Graph(name, nodes, edges)


def encode(program: Program, dependences: Iterable[Dependence]) -> bytes:
    nodes = [
        _Node(
            id=id_,
            path=program.file(id_).path,
            line=statement.line,
            column=statement.column,
            function=program.function(id_).name,
            kind=statement.kind,
            code=program.source(id_).partition("\n")[0].strip(),
        )
        for id_, statement in enumerate(program.statements)
    ]
    edges = [_Edge(edge.source, edge.target, edge.kind, edge.variable) for edge in dependences]
    return msgspec.json.encode(_Document(nodes=nodes, edges=edges)) + b"\n"
