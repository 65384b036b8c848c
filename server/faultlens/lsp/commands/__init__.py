"""The commands. Each takes strings, and has a meaning without any."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from faultlens.errors import FaultlensError
from faultlens.lsp.commands import edits, going, jobs, narrowing
from faultlens.lsp.server import Server

_Command = Callable[..., Awaitable[object]]

_COMMANDS: dict[str, _Command] = {
    "run": jobs.run,
    "rerank": jobs.rerank,
    "cancel": jobs.cancel,
    "clear": jobs.clear,
    "chooseRanker": jobs.choose_ranker,
    "nextSuspect": going.next_suspect,
    "previousSuspect": going.previous_suspect,
    "openTest": going.open_test,
    "debugTest": going.debug_test,
    "explain": going.explain,
    "tryEdit": edits.try_edit,
    "applyEdit": edits.apply_edit,
    "dismissLine": narrowing.dismiss_line,
    "dismissFunction": narrowing.dismiss_function,
    "muteTest": narrowing.mute_test,
    "restore": narrowing.restore,
    "focusTest": narrowing.focus_test,
    "unfocus": narrowing.unfocus,
}


def register_commands(server: Server) -> None:
    for name, command in _COMMANDS.items():
        server.command(f"faultlens.{name}")(_handler(server, command))


def _handler(server: Server, command: _Command) -> _Command:
    async def handle(*arguments: Any) -> object:
        try:
            inspect.signature(command).bind(server, *arguments)
            if not all(isinstance(argument, str) for argument in arguments):
                raise TypeError("the arguments must be strings")
        except TypeError as error:
            raise JsonRpcInvalidParams(str(error)) from error
        try:
            return await command(server, *arguments)
        except FaultlensError as error:
            server.complain(error)
            return None
        finally:
            server.update()  # The marks reach the editor before the answer does.

    return handle
