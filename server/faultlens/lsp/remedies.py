"""For each kind of error, the action that mends it."""

from lsprotocol import types

from faultlens.lsp.offers import command

_INTERPRETER = command("Choose Interpreter", "chooseInterpreter")
_SETTINGS = command("Open Settings", "openSettings")
_RUN = command("Run Tests", "run")
_OUTPUT = command("Show Output", "showLogs")

_REMEDIES = {
    "no-interpreter": [_INTERPRETER],
    "no-pytest": [_INTERPRETER],
    "no-tests": [_SETTINGS, _OUTPUT],
    "no-run": [_RUN],
    "no-folder": [types.Command("Open Folder", "workbench.action.files.openFolder")],
    "bad-settings": [_SETTINGS],
    "missing-evidence": [command("Choose Ranker", "chooseRanker")],
    "store-damaged": [_RUN],
    "store-newer": [_RUN],
    "untrusted": [types.Command("Manage Trust", "workbench.trust.manage")],
    "nothing-there": [],
}


def remedies(code: str) -> list[types.Command]:
    return _REMEDIES.get(code, [_OUTPUT])
