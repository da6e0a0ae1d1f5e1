"""Typing rules that several operators share."""

from collections.abc import Callable

from audit.terms.core import BOOL, INTEGER, REAL, ShapeError, Term, Type
from audit.terms.printing import describe, latex


def require(holds: bool, wanted: str, *operands: Term) -> None:
    """Raise a ShapeError that says what was wanted and what each operand is."""
    if not holds:
        found = " and ".join(f"{latex(operand)} is a {describe(operand.type)}" for operand in operands)
        raise ShapeError(f"{wanted}, but {found}".replace("a integer", "an integer"))


def takes(*wanted: Type, gives: Type) -> Callable[..., Type]:
    """The rule of an operator with fixed operand types."""

    def typing(*operands: Term) -> Type:
        if len(operands) != len(wanted):
            raise ShapeError(f"{len(wanted)} arguments are needed, not {len(operands)}")
        for type, operand in zip(wanted, operands, strict=True):
            require(type.accepts(operand.type), f"a {describe(type)} is needed", operand)
        return gives

    return typing


def common(*operands: Term) -> Type:
    """The one type that all the operands have; integers count as reals."""
    for operand in operands:
        if all(operand.type.accepts(other.type) for other in operands):
            return operand.type
    require(False, "these must have the same shape", *operands)
    raise AssertionError


def numeric(*operands: Term) -> Type:
    """The common type of numbers, or of matrices."""
    type = common(*operands)
    require(type.is_scalar or type.kind == "matrix", "a number or a matrix is needed", *operands)
    return type


def scalars(*operands: Term) -> Type:
    """Integer if all the operands are, and otherwise real."""
    for operand in operands:
        require(operand.type.is_scalar, "a number is needed", operand)
    return common(*operands)


real_function = takes(REAL, gives=REAL)
rounding = takes(REAL, gives=INTEGER)
comparison = takes(REAL, REAL, gives=BOOL)


def shape(matrix: Term) -> tuple[Term, Term]:
    require(matrix.type.kind == "matrix", "a vector or a matrix is needed", matrix)
    return matrix.type.sizes[0], matrix.type.sizes[1]


def square(matrix: Term) -> Type:
    rows, columns = shape(matrix)
    require(rows is columns, "a square matrix is needed", matrix)
    return matrix.type


def length(vector: Term) -> Term:
    require(vector.type.is_vector, "a vector is needed", vector)
    return vector.type.sizes[0]


def element(collection: Term) -> Type:
    require(collection.type.kind == "set", "a set is needed", collection)
    return collection.type.element


def checked(check: Callable[..., object], gives: Type) -> Callable[..., Type]:
    """The rule that runs `check` on the operands and has a fixed result."""

    def typing(*operands: Term) -> Type:
        check(*operands)
        return gives

    return typing
