"""What the prover relies on in every lemma file."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from audit.claims import symbols_of
from audit.claims.results.proofs import Proof
from audit.lemmas import CHECKERS, Statement, statements
from audit.lemmas.checkers.derivation import derive
from audit.lemmas.checkers.reports import near_miss
from audit.lemmas.library import FOLDER, Entry, axioms_behind, entries, read_entries
from audit.proving import prove
from audit.reading.meaning import read_claims

MANUAL = (Path(__file__).parents[2] / "docs" / "lemmas.md").read_text(encoding="utf-8")


def test_loading_the_library_imports_no_checker():
    script = "import sys, audit.lemmas as l; l.statements(); print({'sympy', 'hypothesis', 'z3'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_no_two_files_share_a_name():
    stems = [path.stem for path in FOLDER.rglob("*.toml")]
    assert len(stems) == len(set(stems))


def test_every_statement_has_a_source_and_a_near_miss():
    assert [name for name, entry in entries().items() if not (entry.source and entry.near_misses)] == []


def test_every_trigger_gives_each_variable_a_value():
    unbound = [s.name for s in statements() for trigger in s.triggers if not set(s.variables) <= symbols_of(*trigger)]
    assert unbound == []


def test_the_six_rest_on_the_spectral_theorem_alone():
    axioms = {axiom.split(".")[0] for s in statements() if s.lemma in CHECKERS for axiom in s.rests_on}
    assert axioms == {"spectral_theorem"}


def test_a_cycle_is_refused():
    library = {name: Entry("", "", "", "", f"use {other}") for name, other in [("a.x", "b.x"), ("b.x", "a.x")]}
    with pytest.raises(ValueError, match=r"a\.x → b\.x → a\.x"):
        axioms_behind("a.x", library)


def test_a_table_inherits_from_the_top_of_its_file(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text("title = 't'\nsource = 's'\ncontext = 'one'\n[form]\ncontext = 'two'\nclaim = 'c'\ntier = 2")
    assert read_entries(path) == {"own.form": Entry("t", "s", "one\ntwo", "c", tier=2)}


@pytest.mark.parametrize("name", [name for name in entries() if name.split(".")[0] in CHECKERS])
def test_each_of_the_six_is_proved_under_other_letters(name):
    entry, letters = entries()[name], str.maketrans("AMdnxyuv", "VGpkwzgh")

    def renamed(text):
        return re.sub(r"\\[a-zA-Z]+|[a-z]{2,}|(.)", lambda m: m[0].translate(letters) if m[1] else m[0], text)

    (claim,) = read_claims(renamed(entry.context), renamed(entry.claim))
    assert isinstance(prove(claim), Proof)


def test_the_manual_s_example_is_a_sound_lemma_file(tmp_path):
    path = tmp_path / "parallelogram.toml"
    path.write_text(MANUAL.split("```toml")[1].split("```")[0], encoding="utf-8")
    ((name, entry),) = read_entries(path).items()
    statement = Statement.read(name, entry)
    assert derive(statement).steps
    assert near_miss(statement, *entry.near_misses).witness


def test_the_manual_names_every_axiom():
    axioms = [s for s in statements() if s.axiom]
    assert [s.name for s in axioms if f"`{s.name}`" not in MANUAL and f"`{s.lemma}`" not in MANUAL] == []
