"""What the recorder and the engine agree on.

Each process appends messages to its own spool: two lengths, a JSON header, and a payload.
An event is a 32-bit word: a statement's number in that process, shifted left, and a kind.
"""

import struct

from .variables import GATE_VARIABLE, OWNER_VARIABLE, PLAN_VARIABLE, ROOT_VARIABLE, SPOOL_VARIABLE

__all__ = ["GATE_VARIABLE", "OWNER_VARIABLE", "PLAN_VARIABLE", "ROOT_VARIABLE", "SPOOL_VARIABLE"]

SUFFIX = ".spool"  # A spool is the files PROCESS.0.spool, PROCESS.1.spool and so on.
BOX_SUFFIX = ".box"
LENGTHS = struct.Struct("<II")
CANNOT_WRITE = 213  # The exit status of a process whose spool failed.
STOP_SIGNAL = "SIGURG"  # Asks a hung test to fail. A process that does not expect it ignores it.
STOP_SUFFIX = ".stop"  # The file that names the test to stop.

KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1
STEP = 0
ENTER = 1  # A step too, of a function's entry statement.
LEAVE = 2
TRUE = 3
FALSE = 4
TAG = 5  # The next of the segment's tags names the frame: generators do not run in stack order.
MUTE = 6  # From here on, this function's events count only as coverage.

# A black box holds all threads' events in one stream, so two more kinds of word stand among them.
ASIDE_BITS = 4
LANE = 7  # The events that follow are this thread's. Lane 0 has no order.
FRAME = 15  # The tag of the events that follow.
