"""The one definition of the settings."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from faultlens.errors import FaultlensError


class Settings(Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    ranker: str = "fused"
    top: Annotated[int, Meta(ge=1)] = 5
    budget: Annotated[float, Meta(ge=0)] = 5.0  # Seconds for reruns and trials.
    test_timeout: Annotated[float, Meta(gt=0)] = 120.0  # Seconds before a test counts as hung.
    pytest_args: tuple[str, ...] = ()
    traces: tuple[str, ...] = ()  # Globs of other tools' files, to ingest when they change.
    focus: tuple[str, ...] = ()  # Rank for these failing tests alone.
    entity: Literal["function", "class", "file"] = "function"  # Of the n-gram models.
    bnpdg: Literal["improved", "printed"] = "improved"
    interpolation: Literal["geometric", "linear"] = "geometric"
    inference: Literal["numpy", "pgmpy"] = "numpy"
    python: str | None = None
    model: str | None = None
    unconfined_trials: bool = False
    run_on_save: bool = False


# A project that was merely opened must not decide what runs, or when.
_USER_ONLY = ("python", "model", "unconfined-trials", "run-on-save")


def load_settings(root: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Read `[tool.faultlens]`, then apply the user's flags or editor settings (None: not set)."""
    chosen = {name: value for name, value in (overrides or {}).items() if value is not None}
    project = _project_settings(root / "pyproject.toml")
    _convert(project, "[tool.faultlens] in pyproject.toml")
    for name in _USER_ONLY:
        if name in project:
            message = f"`{name}` cannot be set in pyproject.toml. Use a flag or an editor setting."
            raise FaultlensError(message, "bad-settings")
    return _convert(project | chosen, "the settings")


def _project_settings(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise FaultlensError(f"Cannot read {path}: {error}", "bad-settings") from error
    table: dict[str, Any] = document.get("tool", {}).get("faultlens", {})
    return table


def _convert(values: Mapping[str, Any], origin: str) -> Settings:
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise FaultlensError(f"Mistake in {origin}: {error}", "bad-settings") from error
