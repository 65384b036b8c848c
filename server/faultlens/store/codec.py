"""The binary form of a run: a versioned header, then MessagePack inside Zstandard."""

from typing import Any

import msgspec
import numpy as np
import zstandard

from faultlens.errors import FaultlensError
from faultlens.program.model import Dependence, Program, SourceFile
from faultlens.store.soundness import check_run
from faultlens.traces.depth import Trial
from faultlens.traces.model import Run, TestRun, Trace

VERSION = 1
_MAGIC = b"faultlens run "
_MAX_BYTES = 8 << 30


class _Record(msgspec.Struct):
    files: tuple[SourceFile, ...]
    dependences: tuple[Dependence, ...]
    tests: tuple[TestRun, ...]
    startup: Trace
    trials: tuple[Trial, ...]
    edited: tuple[int, ...]
    notes: tuple[str, ...]
    provisional: bool


def _pack_array(array: Any) -> memoryview:
    return np.ascontiguousarray(array, dtype="<i4").data.cast("B")


def _unpack_array(_type: Any, data: Any) -> Any:
    return np.frombuffer(data, dtype="<i4")


def encode_run(run: Run) -> bytes:
    record = _Record(
        run.program.files,
        run.program.dependences,
        run.tests,
        run.startup,
        run.trials,
        run.edited,
        run.notes,
        run.provisional,
    )
    packed = msgspec.msgpack.encode(record, enc_hook=_pack_array)
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return b"%b%d\n%b" % (_MAGIC, VERSION, compressor.compress(packed))


def decode_run(data: bytes, name: str) -> Run:
    """Read what `encode_run` wrote. Errors call the file `name`."""
    header, _, body = data.partition(b"\n")
    try:
        version = int(header.removeprefix(_MAGIC))
        if version < 1:
            raise ValueError("no such version")
        if version > VERSION:
            message = f"{name} was written by a newer Faultlens. Upgrade, or run the tests again."
            raise FaultlensError(message, "store-newer")
        if not 0 <= zstandard.frame_content_size(body) <= _MAX_BYTES:
            raise ValueError("it is too large")
        packed = zstandard.ZstdDecompressor().decompress(body)
        record = msgspec.msgpack.decode(packed, type=_Record, dec_hook=_unpack_array)
        run = _run_of(record)
        check_run(run)
    except (ValueError, zstandard.ZstdError, msgspec.DecodeError) as error:
        message = f"{name} is damaged. Run the tests again to replace it."
        raise FaultlensError(message, "store-damaged") from error
    return run


def _run_of(record: _Record) -> Run:
    return Run(
        Program(record.files, record.dependences),
        record.tests,
        record.startup,
        record.trials,
        record.edited,
        record.notes,
        record.provisional,
    )
