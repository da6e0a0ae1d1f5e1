"""The library of textbook lemmas. Each is one TOML file in this folder or below; `checkers` derives and tests them."""

from audit.lemmas.library import CHECKERS, named, statements
from audit.lemmas.statement import Statement

__all__ = ["CHECKERS", "Statement", "named", "statements"]
