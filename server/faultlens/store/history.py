"""Past failures, labelled by their fixes. This is the user's: nothing else removes it."""

import time
from pathlib import Path

import msgspec

from faultlens.store.codec import encode_run
from faultlens.store.folder import store_path, write_atomically
from faultlens.store.labelled import Label, label_files
from faultlens.traces.model import Run

MOST_REVISIONS = 30
MOST_BYTES = 100 << 20
_HISTORY = ("user", "history")


def history_folder(root: Path) -> Path:
    return store_path(root, *_HISTORY)


def add_revision(root: Path, key: str, run: Run, label: Label) -> None:
    """Keep a run, unless one with the same key is kept. The oldest make room for it."""
    folder = history_folder(root)
    if any(file.stem.endswith(f"-{key}") for file in label_files(folder)):
        return
    name = f"{time.time_ns()}-{key}"
    # The label comes last and goes first, so a reader never finds one without its run.
    write_atomically(root, *_HISTORY, f"{name}.bin", data=encode_run(run))
    write_atomically(root, *_HISTORY, f"{name}.json", data=msgspec.json.encode(label))
    size = 0
    for age, stored in enumerate(sorted(folder.glob("[0-9]*-*.bin"), reverse=True)):
        size += stored.stat().st_size
        if stored.stem != name and (age >= MOST_REVISIONS or size > MOST_BYTES):
            stored.with_suffix(".json").unlink(missing_ok=True)
            stored.unlink(missing_ok=True)
