"""Finds the lemma files, and reads them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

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


@cache
def named(name: str) -> Statement:
    return Statement.read(name, entries()[name], tuple(sorted(axioms_behind(name, entries()))))


@cache
def statements() -> tuple[Statement, ...]:
    """Every form of every lemma, lower tiers first."""
    return tuple(sorted(map(named, entries()), key=lambda statement: (statement.tier, statement.name)))
