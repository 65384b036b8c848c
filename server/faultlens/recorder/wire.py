"""What the recorder and the engine agree on.

Each process appends messages to its own spool file: two lengths, a JSON header, and a payload.
An event is a 32-bit word: a statement's number in that process, shifted left, and a kind.
"""

import struct

SPOOL_VARIABLE = "FAULTLENS_SPOOL"
ROOT_VARIABLE = "FAULTLENS_ROOT"
SUFFIX = ".spool"
LENGTHS = struct.Struct("<II")

KIND_BITS = 3
STEP = 0
ENTER = 1  # A step too, of a function's entry statement.
LEAVE = 2
TRUE = 3
FALSE = 4
TAG = 5  # The next of the segment's tags names the frame: generators do not run in stack order.
MUTE = 6  # From here on, this function's events count only as coverage.
