"""What is stored, in forms that other tools read."""

from collections.abc import Iterable
from pathlib import Path

from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from faultlens.errors import FaultlensError
from faultlens.store.formats import node_link
from faultlens.store.formats.open_records import json_schema as json_schema
from faultlens.store.formats.open_writer import run_as_jsonl
from faultlens.traces.model import Run


def export_run(root: Path, settings: Settings, values: bool) -> Iterable[bytes]:
    """The whole run in the open format."""
    return run_as_jsonl(_stored(root, settings), values)


def export_graph(root: Path, settings: Settings) -> bytes:
    """The dependence graph in node-link JSON."""
    from faultlens.program.dependence import dependences

    program = _stored(root, settings).program
    return node_link.encode(program, dependences(program, range(len(program.functions))))


def _stored(root: Path, settings: Settings) -> Run:
    if not (run := current_run(root, settings)):
        raise FaultlensError("No run is stored here, so there is nothing to export.", "no-run")
    return run
