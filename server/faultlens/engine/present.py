"""A report moved onto the files as they are now, for front ends that show it once."""

from pathlib import Path

from msgspec.structs import replace

from faultlens.engine.live.locating import Locator
from faultlens.engine.report import Link, Report, Span, Suspect
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from faultlens.errors import FaultlensError
from faultlens.program.matching import LineMatch


class Present:
    """A file that cannot be read here, as in a run that was made elsewhere, stays as it was."""

    def __init__(self, root: Path, report: Report) -> None:
        self._report = report
        self._locator = Locator(root, {})
        self._edited: dict[str, str] = {}

    def report(self) -> Report:
        old = self._report
        suspects = self._suspects(old.suspects)
        groups = tuple(replace(g, suspects=self._suspects(g.suspects)) for g in old.groups)
        failing = tuple(replace(t, span=t.span and self._span(t.span)) for t in old.failing)
        notes = old.notes
        if self._edited:
            note = f"{', '.join(sorted(self._edited))} changed since the tests ran."
            if gone := len(old.suspects) - len(suspects):
                note += f" Suspects that were edited are left out ({gone})."
            notes += (note,)
        sources = {**old.sources, **self._edited}
        return replace(
            old, suspects=suspects, groups=groups, failing=failing, notes=notes, sources=sources
        )

    def suspect(self, suspect: Suspect) -> Suspect | None:
        if not (span := self._span(suspect.span)):
            return None
        chain = tuple(filter(None, map(self._link, suspect.chain)))
        divergence = suspect.divergence and self._link(suspect.divergence)
        return replace(suspect, span=span, chain=chain, divergence=divergence)

    def _suspects(self, suspects: tuple[Suspect, ...]) -> tuple[Suspect, ...]:
        return tuple(filter(None, map(self.suspect, suspects)))

    def _link(self, link: Link) -> Link | None:
        span = self._span(link.span)
        return replace(link, span=span) if span else None

    def _span(self, span: Span) -> Span | None:
        source, text = self._report.sources.get(span.path), self._locator.text(span.path)
        if source is None or not text or text == source:
            return span
        self._edited[span.path] = text
        spot = self._locator.locate(span, source)
        return spot.span if spot else None


def line_as_tested(root: Path, settings: Settings, path: str, line: int) -> int:
    """Where a line of the present file was when the tests ran."""
    run = current_run(root, settings)
    source = next((f.text for f in run.program.files if f.path == path), None) if run else None
    text = Locator(root, {}).text(path)
    if source is None or not text or text == source:
        return line
    if (found := LineMatch(text, source).follow(line, line)) is None:
        message = f"{path}:{line} has changed since the tests ran. Run them again."
        raise FaultlensError(message, "no-statement")
    return found
