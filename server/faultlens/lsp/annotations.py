"""What a mark looks like in standard LSP: its diagnostic, hover and hints."""

from lsprotocol import types

from faultlens.engine.live.marks import Mark
from faultlens.lsp import wording
from faultlens.lsp.folder import Folder

SOURCE = "faultlens"
_MOST_TESTS = 3
_MOST_HINTS = 3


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
            if spot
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
    reasons = dict.fromkeys((suspect.reason, *suspect.details))
    sections = [heading, "\n".join(f"- {prose(reason)}" for reason in reasons)]
    if suspect.values:
        sections.append("In the failing run:")
        sections.append(
            "\n".join(
                f"- {code(note.name)} is {code(note.failing)}"
                + ("" if note.passing is None else f" (passing: {code(note.passing)})")
                for note in suspect.values
            )
        )
    if suspect.tests:
        names = ", ".join(code(wording.short_test_name(t)) for t in suspect.tests[:_MOST_TESTS])
        more = len(suspect.tests) - _MOST_TESTS
        sections.append(f"Failing: {names}" + (f" and {more} more" if more > 0 else ""))
    contents = types.MarkupContent(kind, "\n\n".join(sections))
    return types.Hover(contents, folder.documents.whole_lines(mark.spot))


def hints(folder: Folder, mark: Mark) -> list[types.InlayHint]:
    return [
        types.InlayHint(
            position=folder.documents.position(mark.spot, 0),
            label=wording.value(note),
            tooltip=f"In the failing run: {note.failing}"
            + ("" if note.passing is None else f"\nIn a passing run: {note.passing}"),
            padding_left=True,
        )
        for note in mark.suspect.values[:_MOST_HINTS]
    ]
