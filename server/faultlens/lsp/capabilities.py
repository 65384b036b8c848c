"""What the editor can do."""

from typing import Any

from pygls.lsp.server import LanguageServer


def capability(server: LanguageServer, name: str) -> Any:
    """By its dotted name. None if the editor did not mention it."""
    found: Any = server.client_capabilities
    for part in name.split("."):
        found = found and getattr(found, part)
    return found
