"""What the user can do about a mark, as lenses and code actions."""

from pathlib import Path

from lsprotocol import types

from faultlens.engine.live.marks import Mark, short_key
from faultlens.lsp import wording
from faultlens.lsp.folder import Folder


def command(title: str, name: str, *arguments: str) -> types.Command:
    return types.Command(title, f"faultlens.{name}", arguments=list(arguments))


def failing_test(folder: Folder, mark: Mark) -> str | None:
    """The test to look at for a suspect: the first that fails and runs it."""
    groups = folder.board.groups if folder.board else []
    grouped = (g.tests[0] for g, marks in groups if any(m.key == mark.key for m in marks))
    return mark.suspect.tests[0] if mark.suspect.tests else next(grouped, None)


def can_open(folder: Folder, test: str | None) -> bool:
    return folder.board is not None and folder.board.find_test(test) is not None


def can_debug(test: str | None) -> bool:
    """Imported tests may be in any language, and only pytest's can be started."""
    return test is not None and ".py::" in test


def has_named_function(mark: Mark) -> bool:
    return mark.suspect.function[:1] not in ("", "<")


def lenses(folder: Folder, mark: Mark, has_views: bool) -> list[types.CodeLens]:
    """Few and short, since they share one line. The code actions hold the rest."""
    reason = f"{wording.title(mark)}: {wording.gist(mark.suspect.reason)}"
    offers = [command(reason, "explain", mark.key)]
    if mark.suspect.edit:
        offers.append(command("Try an edit", "tryEdit", mark.key))
    test = failing_test(folder, mark)
    if can_open(folder, test):
        offers.append(command("Test", "openTest", mark.key))
    if has_views and can_debug(test):
        offers.append(command("Debug", "debugTest", mark.key))
    offers.append(command("Not this line", "dismissLine", mark.key))
    return [types.CodeLens(folder.documents.head(mark.spot), offer) for offer in offers]


def actions(folder: Folder, mark: Mark, has_views: bool) -> list[types.Command]:
    offers = []
    if has_views:
        offers.append(command("Show why this line is suspected", "explain", mark.key))
    if edit := mark.suspect.edit:
        title = f"Try an edit that passed: {wording.one_line(edit.description, 80)}"
        offers.append(command(title, "tryEdit", mark.key))
    if test := failing_test(folder, mark):
        name = wording.short_test_name(test)
        if can_open(folder, test):
            offers.append(command(f"Open the failing test {name}", "openTest", mark.key))
        if has_views and can_debug(test):
            offers.append(command(f"Debug {name}, stopping here", "debugTest", mark.key))
    offers.append(command("Not this line", "dismissLine", mark.key))
    if has_named_function(mark):
        title = f"Not this function ({wording.one_line(mark.suspect.function, 60)})"
        offers.append(command(title, "dismissFunction", mark.key))
    if test and folder.board and len(folder.board.report.failing) > 1:
        name = wording.short_test_name(test)
        if not folder.session.settings.focus:
            offers.append(command(f"Rank for {name} alone", "focusTest", folder.uri, test))
        offers.append(command(f"Mute {name}", "muteTest", folder.uri, test))
    if folder.session.settings.focus:
        offers.append(command("Rank for all failing tests", "unfocus", folder.uri))
    return offers


def restorations(folder: Folder, file: Path | None, line: int) -> list[types.Command]:
    dismissed = folder.board.dismissed_lines if folder.board else {}
    return [
        command("Suspect this line again", "restore", folder.uri, short_key(entry))
        for entry, spot in dismissed.items()
        if spot.holds(file, line)
    ]
