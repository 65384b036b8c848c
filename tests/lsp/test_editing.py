"""Marks under edits, and what the user can do with them."""

import asyncio
from urllib.parse import quote

import pytest

import projects
from lsp.harness import editing, until
from lsp.samples import FAULT, FIXED, SECOND_FAULT, SOURCE


async def test_marks_follow_the_buffer_and_the_disk(recorded):
    async with editing(recorded, views=True, top=1) as editor:
        await until(editor.marks)
        editor.open("grades.py")
        editor.edit("grades.py", "\ufeffimport os\r\n\f\r\n" + SOURCE.replace("\n", "\r\n"))
        await until(lambda: editor.marks() == [("grades.py", 7)])
        await until(lambda: editor.state.status == "stale")  # It comes in a message of its own.
        assert await editor.hover("grades.py", 7)

        [lens, *_] = await editor.lenses("grades.py")
        editor.edit("grades.py", FIXED)
        await until(lambda: editor.marks() == [])
        await editor.command("dismissLine", *lens.command.arguments)
        assert editor.told[-1].text == "That suspect is no longer there."

        editor.close("grades.py")  # Unsaved, so the file is as it was.
        await until(lambda: editor.marks() == [FAULT] and editor.state.status == "ranked")

        file = recorded / "grades.py"
        file.write_text("# From another branch.\n" + SOURCE)
        await until(lambda: editor.marks() == [("grades.py", 6)])
        file.rename(recorded / "marks.py")
        await until(lambda: editor.marks() == [])
        file.write_text(SOURCE)
        await until(lambda: editor.marks() == [FAULT])
        file.write_text(SOURCE[SOURCE.index("def label") :])  # Only its twin is left.
        await until(lambda: editor.marks() == [])


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", 24), ("utf-16", 21)])
async def test_positions_and_uris_are_the_editors_own(recorded, encoding, end):
    async with editing(recorded, encoding=encoding, top=1) as editor:
        [(_, diagnostic)] = await until(editor.diagnostics)
        assert (diagnostic.range.start.character, diagnostic.range.end.character) == (8, end)

        spelled = f"file://{quote(str(recorded)).replace('%C3', '%c3')}/%67rades.py"
        editor.open("grades.py", "\n" + SOURCE, uri=spelled)
        editor.open("grades.py", "", uri=f"git:{quote(str(recorded))}/grades.py")
        await until(lambda: editor.marks() == [("grades.py", 6)])
        assert [uri for uri, _ in editor.diagnostics()] == [spelled]


async def test_stepping_goes_round_and_opens_the_test(recorded):
    async with editing(recorded, top=2) as editor:
        await until(editor.marks)
        for command in ("nextSuspect", "nextSuspect", "nextSuspect", "previousSuspect"):
            await editor.command(command)
        await editor.act(*FAULT, "Open the failing test test_b")
        shown = [(d.uri, d.selection.start.line + 1) for d in editor.client.shown_documents]
        source = editor.uri("grades.py")
        assert shown == [(source, n) for n in (5, 4, 5, 4)] + [(editor.uri("test_grades.py"), 6)]


async def test_dismissals_rank_again_persist_and_can_be_undone(recorded):
    async with editing(recorded, top=1) as editor:
        await until(editor.marks)
        await editor.act(*FAULT, "Not this line")
        assert editor.marks() == [("grades.py", 4)]

    (recorded / "grades.py").write_text("import os\n" + SOURCE)
    await asyncio.to_thread(projects.run, recorded)
    async with editing(recorded, top=1) as editor:
        assert await until(editor.marks) == [("grades.py", 5)]
        await editor.act("grades.py", 6, "Suspect this line again")
        assert editor.marks() == [("grades.py", 6)]
        await editor.act("grades.py", 6, "Not this function (grade)")
        assert editor.marks() == []
        await editor.command("restore")
        assert editor.marks() == [("grades.py", 6)]


async def test_focus_and_mute(project):
    projects.write(project, SECOND_FAULT)
    async with editing(project, top=20) as editor:

        def files():
            return {name for name, _ in editor.marks()}

        await editor.command("run")
        assert files() == {"grades.py", "other.py"}
        await editor.act("other.py", 2, "Rank for test_double alone")
        assert files() == {"other.py"}
        await editor.act("other.py", 2, "Rank for all")
        await editor.act("other.py", 2, "Mute test_double")
        assert files() == {"grades.py"}
        await editor.command("restore")
        assert files() == {"grades.py", "other.py"}
