"""The parameters that `faultlens tune` fitted to a workspace's history."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from faultlens.errors import FaultlensError
from faultlens.store.folder import store_path, write_atomically
from faultlens.store.versioned import UNREADABLE, read_versioned

VERSION = 1
_TUNING = ("user", "tuning.json")


class Tuning(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    values: dict[str, Any] = {}  # Only those that replace a default, by the parameter's name.


def save_tuning(root: Path, tuning: Tuning) -> None:
    write_atomically(root, *_TUNING, data=msgspec.json.format(msgspec.json.encode(tuning)) + b"\n")


def load_tuning(root: Path) -> Tuning:
    try:
        return read_versioned(store_path(root, *_TUNING), Tuning, VERSION)
    except FileNotFoundError:
        return Tuning()
    except UNREADABLE as error:
        raise damaged_tuning(root, error) from error


def damaged_tuning(root: Path, error: Exception) -> FaultlensError:
    message = f"Cannot read {store_path(root, *_TUNING)}: {error}. Delete it, or tune again."
    return FaultlensError(message, "store-damaged")
