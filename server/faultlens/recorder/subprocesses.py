"""Keeping the recorder in a Python subprocess that a test gives an environment of its own."""

from __future__ import annotations

import os
import subprocess
from functools import wraps
from typing import Any

from .variables import OWNER_VARIABLE, ROOT_VARIABLE, SPOOL_VARIABLE

_BOOT = os.path.join(os.path.dirname(__file__), "boot")


def follow_subprocesses() -> None:
    ours = {name: os.environ[name] for name in (OWNER_VARIABLE, ROOT_VARIABLE, SPOOL_VARIABLE)}
    plain_init = subprocess.Popen.__init__

    @wraps(plain_init)
    def init(*args: Any, **kwargs: Any) -> None:
        __tracebackhide__ = True
        if len(args) <= 2 and _is_python(args[1] if args[1:] else kwargs.get("args")):
            given = os.environ if kwargs.get("env") is None else kwargs["env"]
            path = given.get("PYTHONPATH", "")
            if isinstance(path, str) and (_BOOT not in path or SPOOL_VARIABLE not in given):
                path = os.pathsep.join(filter(None, [_BOOT, path]))
                kwargs["env"] = {**given, **ours, "PYTHONPATH": path}
        plain_init(*args, **kwargs)

    subprocess.Popen.__init__ = init  # type: ignore[method-assign]


def _is_python(command: Any) -> bool:
    program = command[0] if type(command) in (list, tuple) and command else ""
    return str(program).replace("\\", "/").rpartition("/")[2].startswith("python")
