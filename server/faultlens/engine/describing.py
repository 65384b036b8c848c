"""Descriptions of source files, made in the project's interpreter while the tests run."""

import hashlib
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import msgspec

from faultlens.engine.processes import recorder_environment
from faultlens.errors import FaultlensError
from faultlens.program.model import SourceFile
from faultlens.store.folder import make_folder

_FORMAT = b"3"  # Change it with what the recorder describes.
_WORKERS = 2


class Describer:
    def __init__(self, python: Path, root: Path) -> None:
        self._cache = make_folder(root, "cache", "programs")
        self._workers = [_Worker(python, self._cache) for _ in range(_WORKERS)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        self._idle.put(self._workers[0])
        self._reserve = self._workers[1:]
        self._queue = ThreadPoolExecutor(max_workers=_WORKERS)
        self._asked: dict[tuple[str, str, bool], Future[SourceFile]] = {}

    def describe(self, path: str, text: str, is_test: bool) -> Future[SourceFile]:
        key = path, text, is_test
        if key not in self._asked:
            self._asked[key] = self._queue.submit(self._describe, *key)
        return self._asked[key]

    def hurry(self) -> None:
        """The tests are over, so their core is free."""
        while self._reserve:
            self._idle.put(self._reserve.pop())

    def close(self) -> None:
        self._queue.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _describe(self, path: str, text: str, is_test: bool) -> SourceFile:
        request = msgspec.json.encode([path, text]) + b"\n"
        key = hashlib.sha256(_FORMAT + request).digest()
        cached = self._cache / hashlib.sha256(path.encode()).hexdigest()[:32]
        described = None
        with suppress(OSError, msgspec.DecodeError):
            if (data := cached.read_bytes()).startswith(key):
                described = msgspec.json.decode(data[len(key) :], type=SourceFile)
        if described is None:
            worker = self._idle.get()
            try:
                answer = worker.ask(request)
            finally:
                self._idle.put(worker)
            described = msgspec.json.decode(answer, type=SourceFile)
            with suppress(OSError):
                cached.unlink(missing_ok=True)  # It could be a link to another file.
                cached.write_bytes(key + answer)
        return msgspec.structs.replace(described, text=text, is_test=is_test)


class _Worker:
    """Its process starts with the first request."""

    def __init__(self, python: Path, folder: Path) -> None:
        self._python, self._folder = python, folder
        self._process: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()

    def ask(self, request: bytes) -> bytes:
        self._process = self._process or subprocess.Popen(
            [self._python, "-m", "faultlens_recorder.describe"],
            cwd=self._folder,  # Not the project's folder, whose modules could hide Python's own.
            env=recorder_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin is not None and self._process.stdout is not None
        self._process.stdin.write(request)
        self._process.stdin.flush()
        for line in self._process.stdout:
            if line.startswith(b'{"path"'):  # A start-up hook may print too.
                return line
        raise FaultlensError(f"{self._python} stopped while reading the project's source.")
