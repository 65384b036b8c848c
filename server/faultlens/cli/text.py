"""`--format text`, for people."""

from collections.abc import Sequence
from functools import cache
from textwrap import dedent

from rich.text import Text

from faultlens.cli import phrases
from faultlens.cli.terminal import printable
from faultlens.engine.report import Report, Span, Suspect

_MOST_TESTS = 10
_MOST_LINES = 6  # Of one statement.
_WIDEST = 240


def report_text(report: Report, values: bool) -> Text:
    page = _Page(report, values)
    page.failures()
    if len(report.groups) > 1:
        for number, group in enumerate(report.groups, 1):
            others = f" and {len(group.tests) - 1} more" if len(group.tests) > 1 else ""
            heading = f"Cause {number} of {len(report.groups)}: {group.tests[0]}{others}"
            page.suspects(heading, group.suspects)
    elif report.suspects:
        page.suspects(f"Suspects, by {report.ranker}", report.suspects)
    else:
        page.line()
        page.line(phrases.why_no_suspects(report))
    page.notes()
    if report.suspects:
        page.line()
        page.line((f"More: faultlens explain {phrases.place(report.suspects[0].span)}", "dim"))
    return page.text


def explanation_text(rank: int, suspect: Suspect, report: Report, values: bool) -> Text:
    page = _Page(report, values)
    page.heading(rank, suspect)
    page.excerpt(suspect.span, context=3)
    page.section("Why", [suspect.reason, *phrases.details(suspect)])
    page.section("Failing tests that run it", _first(suspect.tests))
    if suspect.values:
        hidden = ["Add --values to see them. They may hold secrets."]
        page.section("Values", list(map(phrases.value, suspect.values)) if values else hidden)
    links = [f"{phrases.place(link.span)}  {link.label}" for link in suspect.chain]
    page.section("From here to the failed check", links)
    if link := suspect.divergence:
        page.section("Where a passing run differs", [f"{phrases.place(link.span)}  {link.label}"])
    if edit := suspect.edit:
        rows = [edit.description] if edit.description != suspect.reason else []
        page.section("An edit to try", [*rows, *dedent(edit.replacement).split("\n")])
    page.notes()
    return page.text


def _first(names: Sequence[str]) -> list[str]:
    more = len(names) - _MOST_TESTS
    return [*names[:_MOST_TESTS], *([f"and {more:,} more"] if more > 0 else [])]


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 1]}…"


class _Page:
    def __init__(self, report: Report, values: bool) -> None:
        self._report, self._values = report, values
        self._rows = cache(lambda path: report.sources.get(path, "").rstrip("\n").split("\n"))
        self.text = Text()

    def line(self, *parts: str | tuple[str, str]) -> None:
        """All text passes through here, so none of it can steer the terminal or start a line."""
        for part in parts:
            words, style = (part, "") if isinstance(part, str) else part
            self.text.append(printable(words).replace("\n", "\\n"), style)
        self.text.append("\n")

    def section(self, title: str, rows: Sequence[str]) -> None:
        if rows:
            self.line()
            self.line((title, "bold"))
            for row in rows:
                self.line("  ", row)

    def failures(self) -> None:
        tests, failing = self._report.tests, self._report.failing
        self.line((phrases.verdicts(tests), "bold red" if tests.failed else "bold green"))
        for test in failing[:_MOST_TESTS]:
            message = test.message.strip().partition("\n")[0] if self._values else ""
            detail = f"  {_clipped(message)}" if message else ""
            self.line("  ", (test.name, "red"), phrases.tags(test), (detail, "dim"))
        if len(failing) > _MOST_TESTS:
            self.line(f"  and {len(failing) - _MOST_TESTS:,} more")

    def suspects(self, title: str, suspects: Sequence[Suspect]) -> None:
        self.line()
        self.line((title, "bold"))
        for rank, suspect in enumerate(suspects, 1):
            self.line()
            self.heading(rank, suspect)
            self.line("   ", suspect.reason)
            self.excerpt(suspect.span, context=1)
            for note in suspect.values if self._values else ():
                self.line("   ", (_clipped(phrases.value(note)), "magenta"))
            if suspect.edit:
                for number, line in enumerate(dedent(suspect.edit.replacement).split("\n")):
                    self.line(" " * 8 if number else "   Try: ", (_clipped(line), "green"))

    def heading(self, rank: int, suspect: Suspect) -> None:
        self.line(
            (f"{rank}. ", "bold"),
            (phrases.place(suspect.span), "bold cyan"),
            f" in {suspect.function}" if suspect.function else "",
            (f"  {phrases.strength(suspect)}", "yellow"),
        )

    def excerpt(self, span: Span, context: int) -> None:
        rows = self._rows(span.path)
        is_cut = span.end_line - span.line >= _MOST_LINES
        last = min(span.line + _MOST_LINES - 1 if is_cut else span.end_line + context, len(rows))
        for number in range(max(span.line - context, 1), last + 1):
            within = span.line <= number <= span.end_line
            code = f" {_clipped(rows[number - 1].expandtabs(4))}".rstrip()
            self.line(
                ("   > " if within else "     ", "bold red"),
                (f"{number:>{len(str(last))}} |", "dim"),
                (code, "bold" if within else "dim"),
            )
        if is_cut:
            self.line((f"     … to line {span.end_line}", "dim"))

    def notes(self) -> None:
        provisional = ["More evidence is on its way."] if self._report.provisional else []
        self.section("Notes", [*self._report.notes, *provisional])
