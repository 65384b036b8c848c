"""The open format's records. The JSON Schema is made from these, docstrings included."""

from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from faultlens.program.model import DependenceKind, Function, Statement
from faultlens.store.formats.reading import LineNumber
from faultlens.traces.depth import DeepTrace, Trial
from faultlens.traces.model import Failure, Place, Verdict

VERSION = 1

Id: TypeAlias = Annotated[int, Meta(ge=0, lt=2**31)]
Index: TypeAlias = Annotated[int, Meta(ge=-1, lt=2**31)]  # -1 stands for none.
Reference: TypeAlias = int | str  # A statement's id, or "PATH:LINE".


class _Strict(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class StatementEntry(Statement, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A statement. `successors` and `handlers` hold ids, with -1 for leaving the function."""

    id: Id
    line: LineNumber
    end_line: Id = 0
    column: Id = 0
    end_column: Id = 0


class FunctionEntry(Function, frozen=True, forbid_unknown_fields=True):
    """A function. `entry` is the id of the statement at which it starts."""


class FileEntry(_Strict):
    """A source file. Without `text`, that is read from the workspace."""

    path: str
    statements: list[StatementEntry]
    functions: list[FunctionEntry] = []
    is_test: bool = False
    text: str | None = None


class DependenceEntry(_Strict):
    """Statement `target` depends on statement `source`."""

    source: Id
    target: Id
    kind: DependenceKind
    variable: str = ""


class Record(_Strict):
    """A line of a .jsonl file, or a whole .json file: a program, a test, or facts of the run."""

    faultlens: Annotated[int, Meta(ge=1, description="The version of the format.")] | None = None

    files: list[FileEntry] | None = None
    dependences: list[DependenceEntry] = []

    test: str | None = None
    startup: bool = False
    verdict: Verdict | None = None
    seconds: Annotated[float, Meta(ge=0)] = 0.0
    place: Place | None = None
    failure: Failure | None = None
    text: str = ""
    flaky: bool = False
    lines: dict[str, list[LineNumber]] = {}
    covered: list[Reference] = []
    branches: list[tuple[Reference, bool]] | None = None
    steps: list[Reference] = []
    frames: list[Id] = []
    callers: list[Index] = []
    deep: DeepTrace | None = None

    trials: list[Trial] = []
    edited: list[Reference] = []
    notes: list[str] = []
    provisional: bool = False


_Target = TypeVar("_Target", bound=Struct)


def recast(source: Struct, target: type[_Target], **changes: object) -> _Target:
    """The same fields in the other of two twin types, so that a new field is never lost."""
    return target(**msgspec.structs.asdict(source) | changes)


def _decode_array(_type: Any, items: Any) -> Any:
    return np.array(msgspec.convert(items, list[Index]), dtype=np.int32)


DECODER = msgspec.json.Decoder(Record, dec_hook=_decode_array)
ENCODER = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())


def json_schema() -> bytes:
    schema = msgspec.json.schema(Record, schema_hook=lambda _: msgspec.json.schema(list[Index]))
    heading = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"The Faultlens open format, version {VERSION}",
    }
    return msgspec.json.format(msgspec.json.encode(heading | schema)) + b"\n"
