"""Node splitting, states and self-loop elimination (Sections 3.1 and 3.2.1).

The result is the paper's PDG″, with the state of each node at each of its occurrences.
"""

from collections import defaultdict
from functools import reduce

import numpy as np

from faultlens.program.dependence import dependences
from faultlens.program.model import Dependence, Floats, Ints, Mask, Program, sorted_set
from faultlens.rankers.bnpdg.states import FALSE, TRUE, Node, Parents, Visits, data_states
from faultlens.rankers.sample import Sample
from faultlens.traces.replay import NONE, Replay


class StateGraph:
    """The nodes for some statements. Dependences on other statements show in states alone."""

    def __init__(self, program: Program, sample: Sample, statements: Ints) -> None:
        self.program = program
        self.failing = sample.failing
        self.runs = len(sample.tests)
        self.replay = Replay(program, sample.timeline)
        self.nodes: list[Node] = []
        self.parts: dict[int, list[int]] = {}  # For each statement, its one or two nodes.
        # The dependences that the runs followed: for each, the source's occurrence at each of the
        # target's, or NONE. An end that has no order leaves that unknown.
        self.followed: dict[Dependence, Ints | None] = {}

        covered = _coverage(program, sample, statements)
        functions = sorted_set(program.function_of[statements]).tolist()
        incoming: dict[int, list[Dependence]] = defaultdict(list)
        self._controlled: dict[int, list[int]] = defaultdict(list)
        for edge in dependences(program, functions, self.replay.calls() or None):
            incoming[edge.target].append(edge)
            if edge.kind == "control":
                self._controlled[edge.source].append(edge.target)
        self._visits = {
            s: self._visits_of(s, row) for s, row in zip(statements.tolist(), covered, strict=True)
        }
        links = {
            statement: self._split(statement, incoming[statement]) for statement in self._visits
        }
        for statement_links in links.values():
            for edge, latest in statement_links.items():
                if edge.source in self.parts:
                    self._connect(edge, latest)

    def parent_rows(self, child: int, parent: int) -> Ints:
        """A parent's state in each of a child's rows."""
        node, source = self.nodes[child], self.nodes[parent]
        rows = source.final.take(node.visits.row_runs)
        if ordered := [latest for latest in node.parents[parent] if latest is not None]:
            rows[: len(node.states)] = source.states_at(reduce(np.maximum, ordered))
        return rows

    def passing_weights(self, node: int) -> Floats:
        """The weight of each of a node's rows, when only passing runs count."""
        visits = self.nodes[node].visits
        return visits.weights * (visits.row_runs >= self.failing)

    def _visits_of(self, statement: int, covered: Mask) -> Visits:
        runs = self.replay.runs(statement)
        if len(runs) and (runs[0] < self.failing or not covered[: self.failing].any()):
            covered[runs] = True
            return Visits(runs, covered, is_ordered=True)
        return Visits(np.flatnonzero(covered).astype(np.int32), covered, is_ordered=False)

    def _split(self, statement: int, edges: list[Dependence]) -> dict[Dependence, Ints | None]:
        """Add a statement's nodes, and return the edges into it that the network should have."""
        visits, replay = self._visits[statement], self.replay
        links: dict[Dependence, Ints | None] = {}
        variables: dict[str, dict[Dependence, Ints]] = defaultdict(dict)
        for edge in edges:
            source = self._visits.get(edge.source)
            if not visits.is_ordered or (source and not source.is_ordered):
                links[edge] = self.followed[edge] = None
            elif edge.kind != "control":
                if replay.counts[edge.source]:
                    links[edge] = variables[edge.variable][edge] = replay.latest(edge)
            elif source:
                links[edge] = self.followed[edge] = replay.latest(edge)
        origins = {name: self._origins(sources) for name, sources in sorted(variables.items())}

        outcomes = self._outcomes(statement) if visits.is_ordered else None
        first = len(self.nodes)
        if outcomes is None or any(edge.kind != "control" for edge in edges):
            labels, states = data_states(origins, visits.runs < self.failing)
            self.nodes.append(Node(statement, "data", labels, visits, states))
        if outcomes is not None:
            parents: Parents = {first: [visits.own]} if len(self.nodes) > first else {}
            self.nodes.append(
                Node(statement, "predicate", ("⊥", "T", "F"), visits, outcomes, parents=parents)
            )
        self.parts[statement] = list(range(first, len(self.nodes)))
        # Edges between frames are guesses from names, so they stay only if a run bears them out.
        return {e: found for e, found in links.items() if e in self.followed or replay.is_local(e)}

    def _origins(self, sources: dict[Dependence, Ints]) -> Ints:
        """For each occurrence, the source that defined a variable last. The others become NONE."""
        if len(sources) > 1:
            times = [
                np.where(found < 0, NONE, self.replay.times(edge.source).take(found))
                for edge, found in sources.items()
            ]
            last = reduce(np.maximum, times)
            for found, time in zip(sources.values(), times, strict=True):
                found[time < last] = NONE
        origins = np.full(len(next(iter(sources.values()))), NONE, dtype=np.int32)
        for edge, found in sources.items():
            if np.count_nonzero(won := found >= 0):
                origins[won] = edge.source
                self.followed[edge] = found
        return origins

    def _outcomes(self, statement: int) -> Ints | None:
        """A predicate's state at each occurrence. One that raised has no outcome."""
        successors = self.program.successors(statement)
        if len(successors) > 1:
            following = self.replay.following(statement)
            outcomes: Ints = (following == successors[0]) * np.int32(TRUE)
            for other in successors[1:]:
                outcomes[following == other] = FALSE
            return outcomes
        body = [s for s in self._controlled[statement] if s != statement]
        if (
            not successors
            and body
            and self.program.statements[statement].kind in ("branch", "loop")
        ):
            # A ready graph has no control flow: true is taken to lead to the first dependent.
            is_true = self.replay.following(statement) == min(body)
            return np.where(is_true, TRUE, FALSE).astype(np.int32)
        return None

    def _connect(self, edge: Dependence, latest: Ints | None) -> None:
        # Edges enter a split statement at its data node, and leave at its predicate.
        parent, child = self.parts[edge.source][-1], self.parts[edge.target][0]
        if edge.source == edge.target:
            parent = child = parent if edge.kind == "control" else child
        source, target = self.nodes[parent], self.nodes[child]
        if parent != child:
            target.parents.setdefault(parent, []).append(latest)
        elif latest is not None and not any(self.nodes[p].is_previous for p in target.parents):
            target.parents[len(self.nodes)] = [target.visits.own]
            previous = source.states_at(latest)
            self.nodes.append(
                Node(edge.source, source.role, source.labels, source.visits, previous, True)
            )


def _coverage(program: Program, sample: Sample, statements: Ints) -> Mask:
    """For each of the statements, which runs cover it."""
    row = np.full(len(program), len(statements))
    row[statements] = np.arange(len(statements))
    covered = np.zeros((len(sample.tests), len(statements) + 1), dtype=np.bool_)
    for run, ran in zip(covered, sample.coverage, strict=True):
        run[row.take(ran)] = True
    return np.ascontiguousarray(covered.T[:-1])
