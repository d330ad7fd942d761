"""The operators of a `ClArray`."""

from __future__ import annotations

import numbers as abstract
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import (
    conversion,
    float_errors,
    products,
    scalars,
)
from clarray.core.array import SCALAR, ClArray, members_of
from clarray.core.elementwise import repeated
from clarray.core.errstate import is_calm
from clarray.core.indexing.flat import flatiter
from clarray.core.ufuncs.classes import by_name

Operator = Callable[["ClArray", Any], "ClArray"]


def _applied(name: str, operands: tuple[Any, ...]) -> ClArray:
    result = by_name[name]._run(operands)
    if not is_calm() and type(result) is ClArray and result._mode == SCALAR and float_errors.in_force():
        float_errors.check_operator(name, result, operands)
    return result


def _operator(name: str, is_reflected: bool = False) -> Operator:
    """A binary operator."""
    rule = by_name[name]._rule

    def by_value(self: ClArray, other: Any) -> ClArray:
        if type(other) not in _KNOWN and _yields(self, name, other):
            return NotImplemented
        return _applied(name, (other, self) if is_reflected else (self, other))

    def method(self: ClArray, other: Any) -> ClArray:
        result = repeated(rule, self, other, None) if is_calm() else None
        return by_value(self, other) if result is None else result

    def reflected(self: ClArray, other: Any) -> ClArray:
        result = repeated(rule, other, self, None) if is_calm() else None
        return by_value(self, other) if result is None else result

    # The checks and the kernel of a power depend on the exponent's value, so none can be repeated.
    return by_value if name == "power" else reflected if is_reflected else method


def _operators(name: str) -> tuple[Operator, Operator, Operator]:
    """A binary operator, its reflection and its in-place form."""
    rule = None if name == "power" else by_name[name]._rule

    def in_place(self: ClArray, other: Any) -> ClArray:
        if rule is not None and is_calm() and repeated(rule, self, other, self) is not None:
            return self
        if self._mode == SCALAR or (type(other) not in _KNOWN and defers_to(other)):
            return NotImplemented
        return by_name[name]._run((self, other), self)

    return _operator(name), _operator(name, is_reflected=True), in_place


def _unary(name: str) -> Callable[[ClArray], ClArray]:
    rule = by_name[name]._rule

    def method(self: ClArray) -> ClArray:
        result = repeated(rule, self, None, None) if is_calm() else None
        return _applied(name, (self,)) if result is None else result

    return method


def _yields(array: ClArray, name: str, other: Any) -> bool:
    """Whether to leave an operator to the other operand. A list times a scalar repeats the list."""
    if name in ("equal", "not_equal") and scalars.equals_no_number(other):
        return False
    is_repeat = name == "multiply" and array._mode == SCALAR and isinstance(other, list | tuple)
    return is_repeat or defers_to(other)


_KNOWN = frozenset((ClArray, *scalars.KINDS))


def defers_to(other: Any) -> bool:
    """Whether an operand is of a type that we do not know, and should get to handle the operator."""
    known = isinstance(
        other, ClArray | np.ndarray | np.generic | flatiter | list | tuple | range | abstract.Number
    )
    return not known


@members_of(ClArray)
class Operators:
    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]

    __neg__, __pos__, __abs__, __invert__ = map(_unary, ("negative", "positive", "absolute", "invert"))

    def __divmod__(self: ClArray, other: Any) -> tuple[ClArray, ClArray]:
        return self // other, self % other

    def __rdivmod__(self: ClArray, other: Any) -> tuple[ClArray, ClArray]:
        return other // self, other % self

    def __matmul__(self: ClArray, other: Any) -> ClArray:
        if type(other) is ClArray:
            return products.matmul(self, other)
        if type(other) not in _KNOWN and defers_to(other):
            return NotImplemented
        return products.matmul(self, conversion.as_array_beside(other, self))

    def __rmatmul__(self: ClArray, other: Any) -> ClArray:
        if defers_to(other):
            return NotImplemented
        return products.matmul(conversion.as_array_beside(other, self), self)
