"""Running and ranking through the protocol."""

import asyncio
import os
import shutil

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

import projects
from lsp.harness import editing, until
from lsp.samples import FAULT, FIXED, GRADES, SOURCE, WAITING_TEST


async def waiting_process(root):
    await until((root / "pid").exists)
    process = psutil.Process(int((root / "pid").read_text()))
    (root / "pid").unlink()
    return process


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_from_a_failing_test_to_marks_and_back(project):
    noise = 'import os\nos.write(1, b"Content-Length: 2\\r\\n\\r\\n{}")\n'
    projects.write(project, {"conftest.py": noise})
    async with editing(project, pytestArgs=["-s"]) as editor:
        await editor.command("run")
        assert editor.marks()[:2] == [FAULT, ("grades.py", 4)]
        first = editor.diagnostics()[0][1]
        assert first.source == "faultlens"
        assert first.message == "Suspect 1: Run by the failing test and no passing test"
        lens = (await editor.lenses("grades.py"))[0]
        assert (lens.range.start.line, lens.command.title) == (4, first.message)
        assert "no passing test" in (await editor.hover("grades.py", 5)).contents.value
        assert await editor.hover("grades.py", 11) is None
        assert any("Content-Length" in entry.message for entry in editor.client.log_messages)

        (project / "grades.py").write_text(FIXED)
        await editor.command("run")
        assert editor.marks() == []
        assert not await editor.lenses("grades.py")
        assert "3 passed" in editor.client.messages[-1].message


async def test_the_store_is_watched(project):
    async with editing(project, views=True) as editor:
        await editor.command("rerank")
        assert [action.title for action in editor.told[-1].actions] == ["Run Tests"]
        assert editor.state.status == "empty"

        await asyncio.to_thread(projects.run, project)
        assert (await until(editor.marks))[0] == FAULT

        (project / "pyproject.toml").write_text("[tool.faultlens]\ntop = 1\n")
        await until(lambda: editor.marks() == [FAULT])

        (project / ".faultlens/cache/run.bin").write_bytes(b"nonsense")
        await until(lambda: editor.state.status == "problem")
        assert "damaged" in editor.told[-1].text
        assert editor.marks() == [FAULT]

        await editor.command("clear")
        assert (editor.marks(), editor.state.status) == ([], "empty")


async def test_opening_shows_what_is_stored_and_runs_nothing(recorded):
    trap = "open(__file__ + '.ran', 'w')\n"
    names = ("conftest", "numpy", "pygls", "msgspec", "rapidfuzz", "psutil", "asyncio")
    projects.write(recorded, {f"{name}.py": trap for name in names})
    async with editing(recorded, views=True, trusted=False, runOnSave=True) as editor:
        assert (await until(editor.marks))[0] == FAULT
        editor.open("grades.py")
        editor.save("grades.py", SOURCE + "\n")
        for command in ("run", "nextSuspect", "debugTest"):
            await editor.command(command)
        assert [[a.title for a in told.actions] for told in editor.told] == [["Manage Trust"]] * 2
    assert list(recorded.glob("*.ran")) == []


async def test_cancelling_ends_the_tests_and_keeps_the_marks(recorded):
    projects.write(recorded, {"test_waiting.py": WAITING_TEST})
    async with editing(recorded) as editor:
        await until(editor.marks)
        running = asyncio.create_task(editor.command("run"))
        process = await waiting_process(recorded)
        assert await editor.hover(*FAULT)  # The server answers meanwhile.

        token, reports = list(editor.client.progress_reports.items())[-1]
        assert reports[0].cancellable
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
        await running
        assert has_ended(process)
        await until(lambda: reports[-1].kind == "end")
        assert editor.marks()[0] == FAULT
        assert editor.client.messages == []


async def test_a_killed_server_leaves_no_process(project):
    projects.write(project, {"test_waiting.py": WAITING_TEST})
    async with editing(project) as editor:
        running = asyncio.create_task(editor.command("run"))
        await waiting_process(project)
        server = psutil.Process(editor.pid)
        family = server.children(recursive=True)
        running.cancel()
        server.kill()
        await until(lambda: all(map(has_ended, family)))
        await until(lambda: editor.client._server.returncode is not None)


async def test_a_save_replaces_the_run_that_it_outdates(recorded):
    projects.write(recorded, {"test_waiting.py": WAITING_TEST})
    async with editing(recorded, views=True) as editor:
        await until(editor.marks)
        editor.open("test_grades.py")
        editor.save("test_grades.py", (recorded / "test_grades.py").read_text())
        await until(lambda: editor.state.status == "stale")
        assert not (recorded / "pid").exists()

        editor.configure(runOnSave=True)
        await editor.command("rerank")
        editor.open("grades.py")
        editor.save("grades.py", SOURCE + "\n")
        outdated = await waiting_process(recorded)
        editor.save("grades.py", FIXED)
        await waiting_process(recorded)
        assert has_ended(outdated)
        (recorded / "go").touch()
        await until(lambda: editor.state.status == "green")
        assert editor.marks() == []


async def test_each_failure_has_a_message_and_a_remedy(project):
    async with editing(project, views=True, top="many") as editor:

        async def complaint():
            await editor.command("run")
            assert editor.state.problem.text == editor.told[-1].text
            return editor.told[-1].text, editor.told[-1].actions[0].title

        await until(lambda: editor.told)
        assert editor.told[0].text.startswith("The setting faultlens.top is ignored")

        python = editor.settings["python"]
        editor.configure(python="/nowhere/python", top=None)
        text, remedy = await complaint()
        assert ("/nowhere/python" in text, remedy) == (True, "Choose Interpreter")

        editor.configure(python=python)
        (project / "test_grades.py").unlink()
        assert (await complaint())[1] == "Open Settings"

        (project / "pyproject.toml").write_text("[tool.faultlens]\nrun-on-save = true\n")
        assert "cannot be set in pyproject.toml" in (await complaint())[0]

        with pytest.raises(JsonRpcInvalidParams):
            await editor.command("run", 7)


async def test_a_worker_that_dies_is_replaced(recorded):
    async with editing(recorded, views=True) as editor:
        await until(editor.marks)
        [worker] = psutil.Process(editor.pid).children()
        worker.kill()
        await until(lambda: not worker.is_running())
        await editor.command("chooseRanker", "tarantula")
        assert editor.state.results.ranker == "tarantula"
        await editor.command("chooseRanker", "astrology")
        assert "ochiai" in editor.told[-1].text
        assert editor.state.results.ranker == "tarantula"


async def test_folders_are_ranked_apart_and_come_and_go(recorded, tmp_path):
    second = projects.write(tmp_path / "second", GRADES | {"grades.py": "import os\n" + SOURCE})
    notes = projects.write(tmp_path / "notes", {"todo.txt": "no tests here"})
    async with editing(recorded, second, notes, top=1) as editor:
        await editor.command("run")
        assert sorted(editor.marks()) == [FAULT, ("grades.py", 6)]
        assert editor.client.messages == []

        third = shutil.copytree(second, tmp_path / "third")
        os.symlink(third, link := tmp_path / "link")
        added, removed = (
            types.WorkspaceFolder(path.as_uri(), path.name) for path in (link, second)
        )
        event = types.WorkspaceFoldersChangeEvent([added], [removed])
        editor.client.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(event)
        )
        expected = {editor.uri("grades.py"), (link / "grades.py").as_uri()}
        await until(lambda: {uri for uri, _ in editor.diagnostics()} == expected)
