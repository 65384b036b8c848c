"""What passes between a session and its worker process."""

import struct
from typing import TypeAlias

import msgspec
from msgspec import Struct

from faultlens.engine.report import Progress, Report
from faultlens.engine.settings import Settings

LENGTH = struct.Struct("<Q")  # It comes before each message.


class Rank(Struct, tag=True):
    settings: Settings


class RunTests(Struct, tag=True):
    settings: Settings
    reuse: bool


class Cancel(Struct, tag=True):
    pass


class Ready(Struct, tag=True):
    rankers: tuple[str, ...]


class Advanced(Struct, tag=True):
    progress: Progress


class Printed(Struct, tag=True):
    text: str


class Early(Struct, tag=True):
    report: Report


class Done(Struct, tag=True):
    report: Report


class Failed(Struct, tag=True):
    message: str
    code: str


class Cancelled(Struct, tag=True):
    pass


Job: TypeAlias = Rank | RunTests
Request: TypeAlias = Job | Cancel
News: TypeAlias = Ready | Advanced | Printed | Early
Ending: TypeAlias = Done | Failed | Cancelled


def frame(message: Request | News | Ending) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body
