"""The product's source as it was before the failing tests broke. This is a cache."""

from pathlib import Path

import msgspec

from faultlens.store.folder import store_path, write_atomically

_BASELINE = ("cache", "baseline.bin")


class Baseline(msgspec.Struct, frozen=True):
    texts: dict[str, str] = {}  # By path. A file that is missing counts as unchanged.
    tests: frozenset[str] = frozenset()  # They passed with these texts.


def load_baseline(root: Path) -> Baseline:
    try:
        return msgspec.msgpack.decode(store_path(root, *_BASELINE).read_bytes(), type=Baseline)
    except (OSError, msgspec.DecodeError):
        return Baseline()


def save_baseline(root: Path, baseline: Baseline) -> None:
    write_atomically(root, *_BASELINE, data=msgspec.msgpack.encode(baseline))
