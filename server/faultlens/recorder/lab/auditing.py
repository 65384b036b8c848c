"""A weaker guard for trials, for users who opt in where the system offers none.

An audit hook sees what Python code does. It cannot stop an extension module.
"""

from __future__ import annotations

import os
import sys
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_REFUSED = """socket.bind socket.connect socket.sendto socket.sendmsg socket.getaddrinfo os.system
    subprocess.Popen os.exec os.fork os.spawn os.posix_spawn os.startfile os.kill os.killpg
    ctypes.dlopen""".split()  # noqa: SIM905
# For each event, how many of its first arguments are paths that it changes.
_CHANGING = {
    **dict.fromkeys(("os.rename", "os.link", "os.symlink", "shutil.move"), 2),
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"), 1),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "sqlite3.connect"), 1),
}


class AuditGuard:
    def __init__(self) -> None:
        self._folders: tuple[str, ...] = ()

    def apply(self, scratch: str, _keep: int, *others: str) -> None:
        """Like `Confinement.apply`, and as final."""
        self._folders = tuple(os.path.join(os.path.realpath(f), "") for f in (scratch, *others))
        sys.addaudithook(self._check)

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        count = bool(arguments[2] & _WRITING) if event == "open" else _CHANGING.get(event, 0)
        if event in _REFUSED or not all(map(self._may_change, arguments[:count])):
            raise PermissionError(f"a trial may not use {event}")

    def _may_change(self, path: Any) -> bool:
        if isinstance(path, int) or path in (os.devnull, ":memory:"):
            return True
        return os.path.join(os.path.realpath(os.fsdecode(path)), "").startswith(self._folders)
