"""Saved witnesses, which later runs replay before they search."""

import json
from contextlib import suppress
from pathlib import Path

from audit.cache import code_version, fingerprint
from audit.claims import Claim
from audit.claims.results.searches import Witness
from audit.files import write_atomically

FORMAT = 1


class SavedWitnesses:
    """One JSON file a claim. A replayed witness is certified anew, so a stale or forged file can do no harm."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.seed = folder, seed

    def recall(self, claim: Claim) -> str | None:
        """The witness as JSON, unless the very search that found it is about to run again."""
        try:
            saved = json.loads(self._path(claim).read_bytes())
            return json.dumps(saved["witness"]) if saved["found_by"] != self._search(claim) else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def save(self, claim: Claim, witness: Witness) -> None:
        if witness.stored and self.recall(claim) != json.dumps(witness.stored):
            saved = {"format": FORMAT, "latex": claim.latex, "found_by": self._search(claim), "witness": witness.stored}
            with suppress(OSError):
                write_atomically(self._path(claim), json.dumps(saved).encode())

    def _path(self, claim: Claim) -> Path:
        return self.folder / f"{claim.id}.json"

    def _search(self, claim: Claim) -> str:
        return fingerprint((claim, self.seed, code_version()))
