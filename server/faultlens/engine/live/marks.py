"""A report's suspects, placed in the present text."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec.structs import replace

from faultlens.engine.live.locating import Locator, Spot
from faultlens.engine.report import Link, Report, Span, Suspect
from faultlens.store.dismissals import Dismissal, DismissedFunction, DismissedLine

Grade: TypeAlias = Literal["strong", "medium", "weak"]


@dataclass(frozen=True)
class Mark:
    key: str  # It names this statement in this text, so a late click cannot reach another.
    suspect: Suspect
    spot: Spot
    rank: int | None  # None for a suspect of one group that is not among the best of all.
    grade: Grade
    chain: tuple[tuple[Link, Spot | None], ...]
    divergence: tuple[Link, Spot | None] | None


class Board:
    """The marks of one report. Those whose statements were edited or dismissed are left out."""

    def __init__(self, report: Report, locator: Locator, dismissals: Iterable[Dismissal]) -> None:
        self.report, self._locator = report, locator
        self.dismissed_lines: dict[DismissedLine, Spot] = {}
        self._dismissed_functions = set()
        for entry in dismissals:
            if isinstance(entry, DismissedFunction):
                self._dismissed_functions.add(entry)
            elif isinstance(entry, DismissedLine):
                span = Span(entry.path, entry.line, 0, entry.end_line, 0)
                if spot := locator.locate(span, entry.text):
                    self.dismissed_lines[entry] = spot

        self._ranks = {s.span: rank for rank, s in enumerate(report.suspects, 1)}
        self.ranked = self._place(report.suspects)
        self.groups = [(group, self._place(group.suspects)) for group in report.groups]
        self.groups.sort(key=lambda pair: min((m.rank or inf for m in pair[1]), default=inf))
        others = {m.key: m for _, marks in self.groups for m in marks if m.rank is None}
        self.marks = [*self.ranked, *others.values()]
        self.is_outdated = locator.differs_from(report.sources)

    def locate(self, span: Span) -> Spot | None:
        return self._locator.locate(span, self.report.sources.get(span.path))

    def find_test(self, name: str | None) -> tuple[Path, Spot | None] | None:
        """A failing test's file, and its first line unless that was edited."""
        span = next((test.span for test in self.report.failing if test.name == name), None)
        if span and (file := self._locator.file(span.path)) and file.is_file():
            return file, self.locate(span)
        return None

    def at(self, file: Path | None, line: int) -> Mark | None:
        return next((mark for mark in self.marks if mark.spot.holds(file, line)), None)

    def _place(self, suspects: tuple[Suspect, ...]) -> list[Mark]:
        return [
            Mark(
                key=self._key(suspect.span, spot),
                suspect=suspect,
                spot=spot,
                rank=self._ranks.get(suspect.span),
                grade=_grade(suspect, suspects),
                chain=tuple(map(self._link, suspect.chain)),
                divergence=self._link(suspect.divergence) if suspect.divergence else None,
            )
            for suspect in suspects
            if (spot := self.locate(suspect.span)) and not self._is_dismissed(suspect, spot)
        ]

    def _link(self, link: Link) -> tuple[Link, Spot | None]:
        return link, self.locate(link.span)

    def _key(self, span: Span, spot: Spot) -> str:
        return short_key(str(spot.file), span.line, hash(self.report.sources[span.path]))

    def _is_dismissed(self, suspect: Suspect, spot: Spot) -> bool:
        """Such a mark goes at once, even while a run delays the next ranking."""
        function = DismissedFunction(suspect.span.path, suspect.function)
        lines = ((other.file, other.span.line) for other in self.dismissed_lines.values())
        return function in self._dismissed_functions or (spot.file, spot.span.line) in lines


def short_key(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _grade(suspect: Suspect, among: tuple[Suspect, ...]) -> Grade:
    if suspect.probability is not None:
        if suspect.probability >= 0.3:
            return "strong"
        return "medium" if suspect.probability >= 0.1 or suspect is among[0] else "weak"
    # Other scores have no common scale, so only their order counts.
    higher = sum(other.score > suspect.score for other in among)
    return "strong" if higher == 0 else "medium" if higher < 3 else "weak"


def would_jump(shown: Report, newer: Report, mark: Mark) -> bool:
    """Whether a newer report moves the suspect that the user is at, or those before it."""
    seen = mark.rank or len(shown.suspects)
    before, after = ([s.span for s in report.suspects[:seen]] for report in (shown, newer))
    same_code = all(newer.sources.get(path, text) == text for path, text in shown.sources.items())
    return bool(after) and same_code and before != after


def in_shown_order(shown: Report, newer: Report) -> Report:
    """The newer report's knowledge, with the suspects that are on the screen."""
    known = {suspect.span: suspect for suspect in newer.suspects}

    def refresh(suspects: tuple[Suspect, ...]) -> tuple[Suspect, ...]:
        return tuple(known.get(suspect.span, suspect) for suspect in suspects)

    return replace(
        newer,
        suspects=refresh(shown.suspects),
        groups=tuple(replace(group, suspects=refresh(group.suspects)) for group in shown.groups),
        sources={**shown.sources, **newer.sources},
        provisional=True,
    )
