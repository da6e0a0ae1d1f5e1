"""Calls the compiled functions. Their machine code is kept on disk, because starting Numba outlasts most hunts."""

import ctypes
import math
import os
import struct
import threading
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import blake2b
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding

from audit.cache import Cache, default_folder
from audit.simulating.compiled.programs import WIDTH
from audit.simulating.noises import Floats

_HERE = Path(__file__).parent
_SOURCES = "draws", "lanes", "loop", "machine", "programs"
# Numba's own convention: places for a result and for an exception, and then the one argument.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_loaded: dict[tuple[str, str], tuple[Callable[..., int], object]] = {}  # with the engine that owns the code
_loading = threading.Lock()


class _CodeCache(Cache):
    """Beside the bytecode if that can be written, so that a new cache of results costs no compiling."""

    def __init__(self) -> None:
        bytecode = _HERE / "__pycache__"
        is_ours = os.access(bytecode if bytecode.exists() else _HERE, os.W_OK)
        self.folder = bytecode if is_ours else default_folder() / "compiled"


@cache
def _processor() -> tuple[str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    try:
        return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        return binding.get_host_cpu_name(), ""


def _target() -> Any:
    name, features = _processor()
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(name, features, 3, jit=True)


def _load(name: str, layout: str, arguments: tuple[Any, ...]) -> tuple[Callable[..., int], object]:
    def compiled() -> bytes:
        from audit.simulating.compiled.lanes import machine_code

        module, function = name.split(".")
        return machine_code(getattr(import_module(f"{__package__}.{module}"), function), arguments, _target())

    digest = blake2b(repr((layout, _processor(), llvmlite.__version__)).encode(), digest_size=12)
    for source in _SOURCES:
        digest.update((_HERE / f"{source}.py").read_bytes())
    code = _CodeCache().recall(f"{name}-{digest.hexdigest()}", compiled)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return _ENTRY(engine.get_function_address("entry")), engine


def _words(value: Any) -> Iterator[tuple[str, float]]:
    """Each with its format. An array is its address and its shape."""
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous and value.itemsize == 8
        yield "Q", value.ctypes.data
        yield from (("q", size) for size in value.shape)
    elif isinstance(value, tuple):
        for part in value:
            yield from _words(part)
    else:
        yield "d" if isinstance(value, float) else "q", value


def call(name: str, *arguments: Any) -> None:
    """Run `module.function` of this package on arrays, numbers and tuples of numbers. Other threads run meanwhile."""
    formats, words = zip(*_words(arguments), strict=True)
    key = name, layout = name, "".join(formats)
    with _loading:
        if key not in _loaded:
            _loaded[key] = _load(name, layout, arguments)
    unused = ctypes.byref(ctypes.c_void_p())
    _loaded[key][0](unused, unused, struct.pack(layout, *words))


def aligned(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(math.prod(shape) + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


class QuickNormals(np.random.Generator):
    """A generator whose normal numbers come from the compiled code, about ten times as fast."""

    def standard_normal(self, size: tuple[int, ...]) -> Floats:  # type: ignore[override]
        flat = aligned(math.prod(size) + 2 * WIDTH)
        call("draws.fill_normal", flat, int(self.integers(2**63)))
        return flat[: math.prod(size)].reshape(size)
