"""What a mark looks like in standard LSP: its diagnostic, hover and hints."""

from lsprotocol import types

from faultlens.engine.live.marks import Mark
from faultlens.engine.report import ValueNote
from faultlens.lsp import wording
from faultlens.lsp.folder import Folder

SOURCE = "faultlens"
_MOST_TESTS = 3
_MOST_VALUES = 3
_LONG_VALUE = 20


def diagnostic(folder: Folder, mark: Mark) -> types.Diagnostic:
    links = [*mark.chain, *([mark.divergence] if mark.divergence else [])]
    is_loud = mark.rank == 1 or mark.grade == "strong"
    severity = types.DiagnosticSeverity
    return types.Diagnostic(
        range=folder.documents.head(mark.spot),
        message=wording.headline(mark),
        severity=severity.Warning if is_loud else severity.Information,
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(folder.location(spot), wording.one_line(link.label))
            for link, spot in links
            if spot and spot != mark.spot
        ],
        data={"rank": mark.rank},
    )


def hover(folder: Folder, mark: Mark, kind: types.MarkupKind) -> types.Hover:
    is_markdown = kind == types.MarkupKind.Markdown
    code = wording.code if is_markdown else wording.one_line
    prose = wording.prose if is_markdown else wording.one_line
    strong = "**" if is_markdown else ""
    suspect = mark.suspect

    heading = f"{strong}{prose(wording.title(mark))}{strong}"
    if suspect.function:
        heading += f" in {code(suspect.function)}"
    # Values come first: editors put the diagnostic, which has the main reason, above all this.
    values = [
        f"{code(note.name)} is {code(note.failing)} in the failing run"
        + ("" if note.passing is None else f", {code(note.passing)} in a passing one")
        for note in suspect.values
    ]
    reasons = map(prose, dict.fromkeys((suspect.reason, *suspect.details)))
    sections = [heading, "\n".join(f"- {item}" for item in (*values, *reasons))]
    if suspect.tests:
        names = ", ".join(code(wording.short_test_name(t)) for t in suspect.tests[:_MOST_TESTS])
        more = len(suspect.tests) - _MOST_TESTS
        sections.append(f"Failing: {names}" + (f" and {more} more" if more > 0 else ""))
    contents = types.MarkupContent(kind, "\n\n".join(sections))
    return types.Hover(contents, folder.documents.whole_lines(mark.spot))


def hints(folder: Folder, mark: Mark) -> list[types.InlayHint]:
    """One hint for all the values, since editors put no space between several."""
    notes = sorted((n for n in mark.suspect.values if _is_news(n, mark)), key=_dullness)
    values = list(map(wording.value, notes))
    if not values:
        return []
    hint = types.InlayHint(
        position=folder.documents.position(mark.spot, 0),
        label=" " + ", ".join(values[:_MOST_VALUES]),
        tooltip="Values in the failing run",
        padding_left=True,
    )
    return [hint]


def _is_news(note: ValueNote, mark: Mark) -> bool:
    """Not so the 0 of `return 0`, or the None of a function that simply ends."""
    return note.name != "return" or (
        note.failing != "None" and mark.spot.code != f"return {note.failing}"
    )


def _dullness(note: ValueNote) -> tuple[bool, bool]:
    """VS Code cuts a long hint off, so what differs from a passing run and is short goes first."""
    return note.failing == note.passing, len(wording.value(note)) > _LONG_VALUE
