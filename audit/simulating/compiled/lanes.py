"""A Numba type that holds one float64 for each of several runs, so that an operation is a vector instruction.

The compiler splits the vectors to fit whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from itertools import accumulate, count
from typing import Any

from llvmlite import binding, ir
from numba import njit, typeof, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from audit.simulating.compiled.programs import WIDTH

Lanes = Any  # exists only inside compiled code
Compiled = Callable[..., Any]
Emitter = Callable[..., ir.Value]

_FLOATS, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_LANE_NUMBERS = _WORDS(list(range(WIDTH)))

# Without Numba's runtime (`_nrt`), compiled code cannot allocate and counts no references.
subroutine: Callable[[Compiled], Compiled] = njit(
    _nrt=False, error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True
)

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


def _reader(kinds: types.Type) -> Compiled:
    """A function, for compiled code only, that reads a tuple of these types as `machine.call` has written it."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        places, word = count(), ir.IntType(64)

        def take(kind: ir.Type) -> ir.Value:
            return builder.load(builder.bitcast(builder.gep(values[0], [word(next(places))]), kind.as_pointer()))

        def read(kind: types.Type) -> ir.Value:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(part) for part in kind])
            if not isinstance(kind, types.Array):
                return take(context.get_value_type(kind))
            array = context.make_array(kind)(context, builder)
            data, shape = take(array.data.type), [take(word) for _ in range(kind.ndim)]
            strides = list(accumulate(shape[:0:-1], builder.mul, initial=word(8)))[::-1]
            return populate_array(array, data, shape, strides, word(8), None)._getvalue()

        return read(kinds)

    return intrinsic(lambda typing, words: (kinds(words), emit))  # type: ignore[no-any-return]


def machine_code(function: Compiled, arguments: tuple[Any, ...], target: Any) -> bytes:
    """An object file that needs nothing of Numba's. Its `entry` calls the function on arguments like these."""
    read = _reader(typeof(arguments))
    entry: Any = subroutine(lambda words: function(*read(words)))
    entry.compile(signature := (types.CPointer(types.int64),))
    module = binding.parse_assembly(entry.inspect_llvm(signature))
    for defined in module.functions:
        if defined.name == entry.overloads[signature].fndesc.mangled_name:
            defined.name = "entry"
        assert not defined.is_declaration or defined.name.startswith("llvm."), defined.name
    return bytes(target.emit_object(module))
