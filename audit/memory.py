"""Reading and proving keep nearly all that they allocate, so looking for garbage meanwhile only costs time."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For a process of our own: interned terms live for ever, and would be scanned again and again, and at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@contextmanager
def without_collection() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.freeze()  # and thawed at once, which files all as old without a pass over it
            gc.unfreeze()
            gc.enable()
