"""Users' text on its way to a terminal."""

import re
import sys

# Control characters but tab and line feed, and the marks that reorder text on the screen.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out what a terminal would obey, such as an escape sequence."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def tell(message: str) -> None:
    """Write a line that is no part of the result."""
    print(printable(message), file=sys.stderr)
