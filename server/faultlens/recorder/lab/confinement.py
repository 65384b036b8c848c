"""Keeps edited code from doing harm, with Linux's Landlock and seccomp."""

from __future__ import annotations

import ctypes
import os
import socket
import struct
import sys
from typing import Callable

from . import seccomp

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_CHANGES = _WRITE_FILE | 0x1FF0  # And every way to make or remove an entry in a folder.
_MAKE_DEVICE = 1 << 6 | 1 << 11
_SET_PARENT_DEATH_SIGNAL, _SET_SECCOMP, _SET_NO_NEW_PRIVILEGES = 1, 22, 38
_CAPSET = {"x86_64": 126, "aarch64": 91}
_EXTRA_MEMORY = 2 << 30
_MAX_FILE_BYTES = 256 << 20
_ANY_PID = 0x7EADBEEF


class Confinement:
    """Made once in the lab, and applied in each fork. It cannot be undone."""

    def __init__(self) -> None:
        if sys.platform != "linux" or sys.maxsize < 1 << 32:
            raise OSError("this operating system cannot confine them")
        self._machine = os.uname().machine
        if self._machine not in seccomp.MACHINES:
            raise OSError(f"they cannot be confined on {self._machine}")
        self._libc = ctypes.CDLL(None, use_errno=True)
        version = self._libc.syscall(_CREATE_RULESET, None, 0, 1)
        if version < 1:
            raise OSError("this kernel does not offer Landlock to confine them")
        self._rights = _CHANGES | _REFER * (version >= 2) | _TRUNCATE * (version >= 3)
        self._filter = seccomp.build_filter(self._machine, _ANY_PID)

    @staticmethod
    def check_memory() -> None:
        """A store into a shared mapping is no system call, so nothing could stop it."""
        with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
            if any(line.split()[1][1::2] == "ws" for line in maps):
                raise OSError("the tests share writable memory with a file or another process")

    def apply(self, scratch: str, keep: int, *others: str) -> None:
        """From now on, only `scratch`, some other folders and a descriptor can be written to."""
        import resource

        _silence_descriptors(keep)
        with open("/proc/self/statm", "rb") as sizes:
            memory = int(sizes.read().split()[0]) * resource.getpagesize() + _EXTRA_MEMORY
        for limit, most in (
            (resource.RLIMIT_AS, memory),
            (resource.RLIMIT_FSIZE, _MAX_FILE_BYTES),
            (resource.RLIMIT_CORE, 0),
        ):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most if hard < 0 else min(most, hard),) * 2)
        self._call("prctl", _SET_PARENT_DEATH_SIGNAL, 9, 0, 0, 0)
        self._call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        self._restrict_files([scratch, *others])
        self._drop_privileges()
        program = self._filter.replace(struct.pack("=I", _ANY_PID), struct.pack("=I", os.getpid()))
        buffer = ctypes.create_string_buffer(program, len(program))
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
        self._call("prctl", _SET_SECCOMP, 2, header, 0, 0)

    def _drop_privileges(self) -> None:
        """Root keeps only its right to read and write files, so that it cannot raise a limit."""
        files_only = 0b110 if os.geteuid() == 0 else 0
        header, data = (
            struct.pack("Ii", 0x20080522, 0),
            struct.pack("6I", *[files_only] * 2, 0, 0, 0, 0),
        )
        self._call("syscall", _CAPSET[self._machine], header, data)

    def _restrict_files(self, folders: list[str]) -> None:
        ruleset = self._call("syscall", _CREATE_RULESET, struct.pack("Q", self._rights), 8, 0)
        allowed = dict.fromkeys(folders, ~_MAKE_DEVICE) | {os.devnull: _WRITE_FILE | _TRUNCATE}
        for path, rights in allowed.items():
            place = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", rights & self._rights, place)
            self._call("syscall", _ADD_RULE, ruleset, 1, rule, 0)
            os.close(place)
        self._call("syscall", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)

    def _call(self, name: str, *arguments: int | bytes) -> int:
        words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
        result: int = getattr(self._libc, name)(*words)
        if result < 0:
            raise OSError(ctypes.get_errno(), f"{name} {arguments[0]!r} was refused")
        return result


def _silence_descriptors(keep: int) -> None:
    """Inherited files and connections lead nowhere, but their numbers stay taken."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for name in os.listdir("/proc/self/fd"):
        if int(name) not in (keep, nowhere):
            os.dup2(nowhere, int(name))


def escapes(scratch: str) -> list[str]:
    """The self-test, for a confined process. Each attempt is harmless if it succeeds."""
    outside = os.path.join(os.path.dirname(scratch), "self-test")
    attempts: dict[str, Callable[[], object]] = {
        "write outside its folder": lambda: open(outside, "w").close(),
        "open a socket": lambda: socket.socket().close(),
        "signal another process": lambda: os.kill(os.getppid(), 0),
    }
    succeeded = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except PermissionError:
            continue
        succeeded.append(name)
    return succeeded
