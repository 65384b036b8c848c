"""Making a run from other tools' files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from faultlens.errors import FaultlensError
from faultlens.store import imports, inbox
from faultlens.store.formats.batch import Batch
from faultlens.store.formats.readers import read_all
from faultlens.store.formats.table import FILE_NAMES, files_under, format_of
from faultlens.store.merging.assemble import Earlier, add_graphs, assemble
from faultlens.store.merging.verdicts import some
from faultlens.traces.model import Run

# The files that each of the public formats takes; the first kind, for a name that says nothing.
_TAKES = {"jsonl": ("jsonl", "json"), "node-link": ("json",), "auto": tuple(FILE_NAMES)}


def import_files(
    root: Path, format_: str, paths: Iterable[Path], junit: Iterable[Path] = ()
) -> Run | None:
    """Replace the imported run. Graphs alone are added to it, or kept for it if there is none."""
    inputs = [found for path in paths for found in _inputs(format_, path)]
    inputs += [found for path in junit for found in _inputs("junit", path)]
    batch = read_all(root, inputs)
    if empty := [path.name for _, path in inputs if not path.stat().st_size]:
        batch.notes.append(f"Empty, as a failed export leaves a file: {some(empty)}.")
    run = _combine(root, batch, Earlier(imports.load_graphs(root)))
    if run:
        imports.save_run(root, "imported", run)
    if batch.graphs:
        imports.save_graphs(root, batch.graphs)
    return run


def ingest(root: Path, dropped: list[inbox.Dropped], arrived: int) -> None:
    """Replace the dropped run. On an error, the last one stays."""
    batch = read_all(root, ((f.format, f.path) for f in dropped if f.status.st_size), growing=True)
    if empty := [file.path.name for file in dropped if not file.status.st_size]:
        batch.provisional = True
        batch.notes.append(f"Empty, and perhaps still being written: {some(empty)}.")
    files, known = inbox.fingerprint(root, dropped), set(imports.dropped_files(root) or ())
    unchanged = frozenset(f.path for f, mark in zip(dropped, files, strict=True) if mark in known)
    last = None
    with suppress(FaultlensError):  # One that is damaged is about to be replaced.
        last = imports.load_run(root, "dropped") if unchanged else None
    if run := _combine(root, batch, Earlier(imports.load_graphs(root), last, unchanged)):
        imports.save_dropped(root, run, files, arrived)


def _combine(root: Path, batch: Batch, earlier: Earlier) -> Run | None:
    if batch.observations or batch.cases or batch.startup or batch.described:
        return assemble(root, batch, earlier)
    if not batch.graphs:
        raise FaultlensError("The files to import hold no tests and no dependences.", "no-match")
    return _latest_with_graphs(root, batch)


def _latest_with_graphs(root: Path, batch: Batch) -> Run | None:
    ways = [way for way in imports.WAYS if imports.run_path(root, way).exists()]
    if not ways:
        return None
    run = imports.load_run(root, max(ways, key=lambda w: imports.run_path(root, w).stat().st_mtime))
    return run and add_graphs(root, run, batch.graphs)


def _inputs(format_: str, path: Path) -> Iterator[tuple[str, Path]]:
    takes = _TAKES.get(format_, (format_,))
    if path.is_dir():
        found = list(files_under(path, takes))
        if not found:
            names = ", ".join(name for kind in takes for name in FILE_NAMES[kind])
            raise FaultlensError(f"{path} holds no file named like {names}.", "no-input")
        yield from found
    elif (named := format_of(path)) in takes:
        yield named, path
    elif format_ == "auto":
        raise FaultlensError(f"The name {path} does not tell its format. Name that.", "no-input")
    else:
        yield takes[0], path
