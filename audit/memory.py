"""Reading and proving keep nearly all that they allocate, so looking for garbage meanwhile only costs time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
