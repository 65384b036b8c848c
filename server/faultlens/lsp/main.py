"""The language server's entry point."""

import os
import sys

from faultlens.engine.live.streams import take_standard_streams


def serve() -> None:
    """Speak LSP on stdio until the editor leaves."""
    # Editors start servers in the workspace, which PYTHONPATH=. puts on the path.
    here = os.path.realpath(os.curdir)
    home = os.path.realpath(os.path.join(__file__, "..", "..", ".."))
    sys.path[:] = [
        os.path.abspath(entry)
        for entry in sys.path
        if os.path.realpath(entry) != here or here == home
    ]
    requests, replies = take_standard_streams()

    from faultlens.lsp.handlers import create_server

    create_server().start_io(requests, replies)
