"""How long an editor waits for provisional marks, through a real LSP client."""

import asyncio
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from lsp.harness import editing, until


def first_marks(project, pytest_args, edited=None):
    """Seconds from the run command, or from saving the `edited` file and text. A run is stored."""
    return asyncio.run(_first_marks(project, pytest_args, edited))


async def _first_marks(project, pytest_args, edited):
    settings = {"python": project["python"], "pytestArgs": pytest_args, "runOnSave": True}
    async with editing(Path(project["root"]), views=True, ranker=None, **settings) as editor:
        await until(lambda: editor.marks() and not editor.state.activity)
        assert not editor.state.results.provisional
        start = time.perf_counter()
        if edited:
            editor.open(edited[0])
            editor.save(*edited)
        else:
            running = asyncio.create_task(editor.command("run"))
        await until(lambda: editor.state.results.provisional and editor.state.results.marks)
        seconds = time.perf_counter() - start
        await editor.command("cancel")
        await until(lambda: not editor.state.activity)
        if not edited:
            await running
    return seconds
