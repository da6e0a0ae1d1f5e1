"""A Numba type that holds one float64 for each of several runs, so that an operation is a vector instruction.

The compiler splits the vectors to fit whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 32  # several registers' worth, so that the latency of one hides behind the work of the others

Lanes = Any  # exists only inside compiled code
Compiled = Callable[..., Any]
Emitter = Callable[..., ir.Value]

_FLOATS, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_LANE_NUMBERS = _WORDS(list(range(WIDTH)))

# Without Numba's runtime (`_nrt`), compiled code cannot allocate and counts no references.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
entry_point: Callable[[Compiled], Compiled] = njit(cache=True, nogil=True, **_OPTIONS)
subroutine: Callable[[Compiled], Compiled] = njit(no_cpython_wrapper=True, **_OPTIONS)

_LanesType = type("LanesType", (types.Opaque,), {})
_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _splat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _lower(emit: Emitter) -> Emitter:
    """Adapt `emit(builder, *values)` to Numba: a float fills every lane, and an array is its address."""

    def convert(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        return _splat(builder, value) if isinstance(kind, types.Float) else value

    return lambda context, builder, signature, values: emit(
        builder, *(convert(context, builder, *pair) for pair in zip(signature.args, values, strict=True))
    )


def _intrinsic(emit: Emitter) -> Compiled:
    """A function, for compiled code only, that returns lanes."""

    def call(*arguments: Lanes) -> Lanes:
        raise TypeError(f"{emit.__name__} can be called only from compiled code")

    type_callable(call)(lambda context: lambda first, second=None, third=None, fourth=None: _lanes)
    lower_builtin(call, types.VarArg(types.Any))(_lower(emit))
    return call


def _define_operator(instruction: str, *symbols: Compiled) -> None:
    def typer(left: Any, right: Any) -> Any:
        operands = {left, right}
        return _lanes if _lanes in operands and operands <= {_lanes, types.float64} else None

    # `contract` lets a product and a sum fuse; nothing is reordered.
    lowering = _lower(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"]))
    for symbol in symbols:
        type_callable(symbol)(lambda context: typer)
        for operands in (_LanesType, _LanesType), (_LanesType, types.Float), (types.Float, _LanesType):
            lower_builtin(symbol, *operands)(lowering)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)


def _standard(name: str) -> Compiled:
    def emit(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, values)

    return _intrinsic(emit)


sqrt, absolute, exp, greater, lesser = map(_standard, ("sqrt", "fabs", "exp", "maximum", "minimum"))
fill = _intrinsic(lambda builder, value: value)


def _row(builder: ir.IRBuilder, array: ir.Value, row: ir.Value) -> ir.Value:
    return builder.gep(builder.bitcast(array, _FLOATS.as_pointer()), [row])


@_intrinsic
def load(builder: ir.IRBuilder, array: ir.Value, row: ir.Value) -> ir.Value:
    """A row of a contiguous array whose last axis is the lanes, counting through all the other axes."""
    return builder.load(_row(builder, array, row), align=8, typ=_FLOATS)


@_intrinsic
def store(builder: ir.IRBuilder, array: ir.Value, row: ir.Value, value: ir.Value) -> ir.Value:
    """Write the row that `load` reads, and return the value."""
    builder.store(value, _row(builder, array, row), align=8)
    return value


@_intrinsic
def gather(builder: ir.IRBuilder, array: ir.Value, row: ir.Value, offsets: ir.Value) -> ir.Value:
    """In each lane, that lane's entry of row `row + offsets`."""
    start = builder.bitcast(_row(builder, array, row), ir.DoubleType().as_pointer())
    positions = builder.add(builder.mul(builder.fptosi(offsets, _WORDS), _WORDS(WIDTH)), _LANE_NUMBERS)
    result = _FLOATS(ir.Undefined)
    for lane in map(ir.IntType(32), range(WIDTH)):
        entry = builder.load(builder.gep(start, [builder.extract_element(positions, lane)]))
        result = builder.insert_element(result, entry, lane)
    return result


@_intrinsic
def if_greater(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, then: ir.Value, other: ir.Value) -> ir.Value:
    """`then if left > right else other`, lane by lane."""
    return builder.select(builder.fcmp_ordered(">", left, right), then, other)


@_intrinsic
def mantissa(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """The m in [1, 2) with value = m 2^e. Only the low 52 bits count."""
    fraction = builder.and_(builder.bitcast(value, _WORDS), _WORDS((1 << 52) - 1))
    return builder.bitcast(builder.or_(fraction, _WORDS(0x3FF << 52)), _FLOATS)


@_intrinsic
def exponent(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """The e that goes with `mantissa`, for a positive value."""
    biased = builder.lshr(builder.bitcast(value, _WORDS), _WORDS(52))
    return builder.sitofp(builder.sub(biased, _WORDS(1023)), _FLOATS)


@_intrinsic
def random_bits(builder: ir.IRBuilder, key: ir.Value, row: ir.Value) -> ir.Value:
    """A row of the SplitMix64 stream that starts at `key`."""
    step = 0x9E3779B97F4A7C15
    start = builder.add(key, builder.mul(row, row.type(step * WIDTH % 2**64)))
    state = builder.add(_splat(builder, start), builder.mul(_LANE_NUMBERS, _WORDS(step)))
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        state = builder.mul(builder.xor(state, builder.lshr(state, _WORDS(shift))), _WORDS(multiplier))
    return builder.bitcast(builder.xor(state, builder.lshr(state, _WORDS(31))), _FLOATS)
