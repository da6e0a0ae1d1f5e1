"""Finds the lemma files, and reads them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from audit.cache import Cache, default_folder
from audit.lemmas.statement import Entry, Statement

# The lemmas behind the regret bound of OFUL. The report shows their evidence, and SymPy alone derives them.
CHECKERS = ("ridge_error", "ellipsoid_maximum", "cauchy_schwarz", "determinant_lemma", "det_trace", "log_bound")
FOLDER = Path(__file__).parent


def read_entries(path: Path) -> dict[str, Entry]:
    """Each table of a file. It inherits the keys at the top, and its context lines follow those there."""
    content = tomllib.loads(path.read_text(encoding="utf-8"))
    tables = {name: value for name, value in content.items() if isinstance(value, dict)}
    top = {key: value for key, value in content.items() if key not in tables}
    found = {}
    for name, table in tables.items():
        keys: dict[str, Any] = top | table | {"context": f"{top.get('context', '')}\n{table.get('context', '')}"}
        keys |= {key: tuple(value) for key, value in keys.items() if isinstance(value, list)}
        found[f"{path.stem}.{name}"] = Entry(**keys)
    return found


@cache
def entries() -> dict[str, Entry]:
    return {name: entry for path in sorted(FOLDER.rglob("*.toml")) for name, entry in read_entries(path).items()}


def place(name: str) -> str:
    """The file and line at which a statement stands."""
    stem, table = name.split(".")
    path = next(FOLDER.rglob(f"{stem}.toml"))
    return f"{path}:{path.read_text(encoding='utf-8').splitlines().index(f'[{table}]') + 1}"


def axioms_behind(name: str, library: dict[str, Entry], users: tuple[str, ...] = ()) -> set[str]:
    if name in users:
        raise ValueError(f"the lemmas rest on one another in a cycle: {' → '.join((*users, name))}")
    if (proof := library[name].proof) is None:
        return {name}
    used = re.findall(r"^\s*use (\S+)", proof, re.MULTILINE)
    return {axiom for other in set(used) for axiom in axioms_behind(other, library, (*users, name))}


def read(name: str) -> Statement:
    try:
        return Statement.read(name, entries()[name], tuple(sorted(axioms_behind(name, entries()))))
    except Exception as error:
        error.add_note(f"in the lemma at {place(name)}")
        raise


@cache
def _library() -> dict[str, Statement]:
    """Reading takes most of a second, so its result is kept for as long as no file of the package changes."""
    return Cache(default_folder()).recall("lemmas", _read_all)


def _read_all() -> dict[str, Statement]:
    return {name: read(name) for name in sorted(entries(), key=lambda name: (entries()[name].tier, name))}


def named(name: str) -> Statement:
    return _library()[name]


@cache
def statements() -> tuple[Statement, ...]:
    """Every form of every lemma, lower tiers first."""
    return tuple(_library().values())
