"""The operators of a `ClArray`."""

from __future__ import annotations

import numbers as abstract
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import (
    conversion,
    elementwise,
    float_errors,
    products,
    scalars,
)
from clarray.core.array import SCALAR, ClArray, members_of
from clarray.core.indexing.flat import flatiter
from clarray.core.ufuncs.classes import by_name
from clarray.engine.storage import Tensor

Operator = Callable[["ClArray", Any], "ClArray"]


def _repeated(token: object, array: ClArray, other: Any, is_reflected: bool) -> ClArray | None:
    """Record an operator that has been checked for such operands. This is most programs' hot path."""
    kind: Any = type(other)
    tape = array._storage.tape
    if kind is ClArray:
        operand = other
        kind = operand._layout
    known = tape.checked.get((token, array._layout, kind))
    if known is None or float_errors.settings() is not float_errors.calm:
        return None
    operation, convert, mode = known
    if convert is None:
        storage = tape.record(operation, (other, array) if is_reflected else (array, other), ())
    else:
        try:
            number = convert(other)
        except OverflowError:  # which a comparison has an answer to
            return None
        storage = tape.record(operation, (array,), (number,))
    result = _allocate(ClArray)
    result._storage = storage
    result._layout = operation.result
    result._offset = 0
    result._mode = mode
    result._base = None
    return result


def _applied(name: str, operands: tuple[Any, ...]) -> ClArray:
    result = by_name[name]._run(operands)
    is_calm = float_errors.settings() is float_errors.calm
    if not is_calm and type(result) is ClArray and result._mode == SCALAR and float_errors.in_force():
        float_errors.check_operator(name, result, operands)
    return result


def _operator(name: str, is_reflected: bool = False) -> Operator:
    """A binary operator."""

    def method(self: ClArray, other: Any) -> ClArray:
        if (result := _repeated(method, self, other, is_reflected)) is not None:
            return result
        result = by_value(self, other)
        key = (method, self._layout, other._layout if type(other) is ClArray else type(other))
        operands = (other, self) if is_reflected else (self, other)
        elementwise.remember_shortcut(self._storage.tape, key, by_name[name]._rule, operands)
        return result

    def by_value(self: ClArray, other: Any) -> ClArray:
        if type(other) not in _KNOWN and _yields(self, name, other):
            return NotImplemented
        return _applied(name, (other, self) if is_reflected else (self, other))

    # The checks and the kernel of a power depend on the exponent's value, so none can be repeated.
    return by_value if name == "power" else method


def _operators(name: str) -> tuple[Operator, Operator, Operator]:
    """A binary operator, its reflection and its in-place form."""

    def in_place(self: ClArray, other: Any) -> ClArray:
        if self._mode == SCALAR or (type(other) not in _KNOWN and defers_to(other)):
            return NotImplemented
        return by_name[name]._run((self, other), self)

    return _operator(name), _operator(name, is_reflected=True), in_place


def _yields(array: ClArray, name: str, other: Any) -> bool:
    """Whether to leave an operator to the other operand. A list times a scalar repeats the list."""
    if name in ("equal", "not_equal") and scalars.equals_no_number(other):
        return False
    is_repeat = name == "multiply" and array._mode == SCALAR and isinstance(other, list | tuple)
    return is_repeat or defers_to(other)


_allocate: Any = Tensor.__new__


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

    def __divmod__(self: ClArray, other: Any) -> tuple[ClArray, ClArray]:
        return self // other, self % other

    def __rdivmod__(self: ClArray, other: Any) -> tuple[ClArray, ClArray]:
        return other // self, other % self

    def __matmul__(self: ClArray, other: Any) -> ClArray:
        if type(other) not in _KNOWN and defers_to(other):
            return NotImplemented
        return products.matmul(self, conversion.as_array_beside(other, self))

    def __rmatmul__(self: ClArray, other: Any) -> ClArray:
        if defers_to(other):
            return NotImplemented
        return products.matmul(conversion.as_array_beside(other, self), self)

    def __neg__(self: ClArray) -> ClArray:
        return _applied("negative", (self,))

    def __pos__(self: ClArray) -> ClArray:
        return by_name["positive"]._run((self,))

    def __abs__(self: ClArray) -> ClArray:
        return _applied("absolute", (self,))

    def __invert__(self: ClArray) -> ClArray:
        return by_name["invert"]._run((self,))
