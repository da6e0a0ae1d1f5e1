"""Results of pure calls, stored under their exact input and the version of the code.

The cache is the user's own and never lies beside a document, so a stranger's files cannot plant a result.
"""

import os
import pickle
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

from audit.claims import Claim, Context
from audit.files import write_atomically
from audit.terms import Term

T = TypeVar("T")
_STALE_SECONDS = 7 * 24 * 3600


def fingerprint(value: object) -> str:
    """A digest of all that counts in comparisons. Positions do not, so moving a claim keeps its results."""
    return _shared(value) if isinstance(value, Claim | Context) else _digest(value)


def _digest(value: Any) -> str:
    if isinstance(value, Term):
        return value.digest.hex()
    if is_dataclass(value):
        value = [type(value).__name__, *(getattr(value, field.name) for field in fields(value) if field.compare)]
    if isinstance(value, tuple | list):
        return blake2b(" ".join(map(fingerprint, value)).encode(), digest_size=16).hexdigest()
    return repr(value)


_shared = lru_cache(maxsize=4096)(_digest)


@cache
def code_version() -> str:
    """A digest of the package's own files."""
    package, digest = Path(__file__).parent, blake2b(digest_size=8)
    for path in sorted(package.rglob("*.*")):
        if path.parent.name != "__pycache__" and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()


def default_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("PROOF_AUDIT_CACHE") or base / "proof-audit")


class Cache:
    """One file a result. A cache that cannot be read or written only costs time."""

    def __init__(self, root: Path) -> None:
        self.folder = root / f"results-{code_version()}"
        if not self.folder.exists():
            with suppress(OSError):
                for other in root.glob("results-*"):
                    if time.time() - other.stat().st_mtime > _STALE_SECONDS:
                        shutil.rmtree(other)

    def load(self, key: str) -> Any:
        """The stored result, or KeyError."""
        try:
            stored = (self.folder / key).read_bytes()
        except OSError as error:
            raise KeyError(key) from error
        if stored[:16] != _checksum(stored[16:]):
            raise KeyError(key)
        return pickle.loads(stored[16:])

    def recall(self, key: str, compute: Callable[[], T]) -> T:
        """The stored result, or else a new one, which is stored."""
        with suppress(KeyError):
            return cast(T, self.load(key))
        self.store(key, result := compute())
        return result

    def store(self, key: str, result: object) -> None:
        data = pickle.dumps(result)
        with suppress(OSError):
            write_atomically(self.folder / key, _checksum(data) + data)


def _checksum(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


_worker_cache: Cache | None = None


def share_with_engines(store: Cache | None) -> None:
    global _worker_cache
    _worker_cache = store


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """For a pure function that many calls of an engine need. It runs once a process, and a worker keeps it on disk."""

    @lru_cache(maxsize=64)
    def recall(*arguments: object) -> T:
        if _worker_cache is None:
            return function(*arguments)
        return _worker_cache.recall(fingerprint((function.__name__, *arguments)), lambda: function(*arguments))

    return recall
