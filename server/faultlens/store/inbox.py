"""Other tools' files that lie in the workspace, to be read without being asked."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from faultlens.errors import FaultlensError
from faultlens.store.folder import FOLDER, inside, store_path
from faultlens.store.formats.table import FILE_NAMES, files_under, format_of
from faultlens.store.imports import Fingerprint

INBOX = "inbox"


@dataclass(frozen=True)
class Dropped:
    format: str
    path: Path
    status: os.stat_result

    @property
    def arrived(self) -> int:
        """A copy may keep an old time, or one from a machine whose clock is ahead."""
        modified = self.status.st_mtime_ns
        return max(self.status.st_ctime_ns, modified if modified <= time.time_ns() else 0)


def find_dropped(root: Path, globs: Iterable[str]) -> list[Dropped]:
    found = dict.fromkeys(files_under(store_path(root, INBOX)))
    for glob in globs:
        found.update(dict.fromkeys(_matching(root, glob)))
    dropped = []
    for format_, path in sorted(found):
        try:
            status = inside(root, path.relative_to(root).as_posix()).stat()
        except (OSError, RuntimeError, FaultlensError):
            continue  # It has just gone, or is a link that leads elsewhere.
        if stat.S_ISREG(status.st_mode):
            dropped.append(Dropped(format_, path, status))
    return dropped


def fingerprint(root: Path, dropped: list[Dropped]) -> Fingerprint:
    return [
        (
            ascii(file.path.relative_to(root).as_posix()),
            file.status.st_size,
            file.status.st_mtime_ns,
        )
        for file in dropped
    ]


def _matching(root: Path, glob: str) -> Iterator[tuple[str, Path]]:
    inside(root, glob)
    try:
        matches = list(root.glob(glob))
    except (ValueError, IndexError, NotImplementedError) as error:
        message = f"{glob!r} in `traces` is not a glob of files in the workspace."
        raise FaultlensError(message, "bad-settings") from error
    for match in matches:
        found = format_of(match)
        if match.is_dir():
            inputs = files_under(match)
        elif found == "gzoltar":
            inputs = ((found, match.with_name(name)) for name in FILE_NAMES[found])
        else:
            inputs = iter([(found, match)] if found else [])
        # The store's own files are no input.
        yield from ((f, path) for f, path in inputs if FOLDER not in path.relative_to(root).parts)
