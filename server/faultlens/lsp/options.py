"""The editor's settings, as overrides of the project's."""

import re
from typing import Any

import msgspec

from faultlens.engine.settings import Settings


def read_options(section: object) -> tuple[dict[str, Any], list[str]]:
    """The options that are sound, and a complaint about each of the others."""
    options, complaints = {}, []
    for name, value in section.items() if isinstance(section, dict) else ():
        kebab = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", name)
        if value is None or value == "" or name == "trusted":
            continue
        try:
            msgspec.convert({kebab: value}, Settings)
            options[kebab] = value
        except msgspec.ValidationError as error:
            complaints.append(f"The setting faultlens.{name} is ignored: {error}.")
    return options, complaints


def is_trusted(section: object) -> bool:
    """Only editors that have a notion of trust say no."""
    return not (isinstance(section, dict) and section.get("trusted") is False)
