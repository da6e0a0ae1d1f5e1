"""How an audit is run: defaults, then `[tool.proof-audit]` in the nearest pyproject.toml, then the caller's own."""

import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from audit.claims.positions import InputError, Span


@dataclass(frozen=True)
class Settings:
    root: Path = Path()  # the project's folder: saved witnesses go here, and baselines name documents from here
    paths: tuple[Path, ...] = (Path("proofs"),)
    seed: int = 0
    require: Literal["proved", "tested"] = "tested"
    html: Path | None = None
    baseline: Path | None = None
    only: str | None = None
    jobs: int = 0  # 0 is one per core
    cache: bool = True
    saves_witnesses: bool = True  # while the cache is on
    repairs: bool = True
    thorough: bool = False

    def relative(self, path: str | Path) -> str:
        return Path(os.path.relpath(Path(path).resolve(), self.root.resolve())).as_posix()

    def but(self, **given: Any) -> "Settings":
        """These settings, with each value that is not None in place of its own."""
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() & {"seed", "jobs", "require"}:
            wanted, is_valid = _KEYS[name]
            if not is_valid(given[name]):
                raise ValueError(f"{name} must be {wanted}, not {given[name]!r}")
        return replace(self, **given)


_NUMBER = ("a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
_FLAG = ("true or false", lambda value: isinstance(value, bool))
_FILE = ("a file name in quotes", lambda value: isinstance(value, str))
_KEYS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "paths": (
        "a list of paths",
        lambda value: isinstance(value, list) and value and all(isinstance(p, str) for p in value),
    ),
    "require": ('"proved" or "tested"', lambda value: value in ("proved", "tested")),
    **dict.fromkeys(("seed", "jobs"), _NUMBER),
    **dict.fromkeys(("html", "baseline"), _FILE),
    **dict.fromkeys(("cache", "repairs", "thorough"), _FLAG),
}


def load_settings(folder: Path = Path()) -> Settings:
    """The settings that hold in a folder."""
    candidates = (parent / "pyproject.toml" for parent in (folder.resolve(), *folder.resolve().parents))
    file = next(filter(Path.is_file, candidates), None)
    if file is None:
        return Settings(root=folder, paths=(folder / "proofs",))
    root = Path(os.path.relpath(file.parent))
    try:
        text = file.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text).get("tool", {}).get("proof-audit", {})
    except (OSError, ValueError) as error:
        raise InputError(Span(str(root / file.name), 1, 1), f"this is not TOML in UTF-8: {error}") from error
    for key, value in table.items():
        wanted, is_valid = _KEYS.get(key, ("", None))
        if not is_valid or not is_valid(value):
            line = next((n for n, row in enumerate(text.split("\n"), 1) if row.partition("=")[0].strip() == key), 1)
            cause = f"`{key}` must be {wanted}" if wanted else f"there is no setting `{key}`"
            raise InputError(
                Span(str(root / file.name), line, line), cause, "" if wanted else f"Use: {', '.join(_KEYS)}."
            )
    files = {key: root / table[key] for key in ("html", "baseline") if key in table}
    return Settings(root=root).but(
        **table | files | {"paths": tuple(root / path for path in table.get("paths", ["proofs"]))}
    )
