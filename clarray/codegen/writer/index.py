"""Ids, sizes and coordinates: 1 x 1 tiles that stay readable C expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from clarray.codegen.writer.code import Scope
from clarray.codegen.writer.tile import Tile
from clarray.spec.dtypes import BOOL, DType

if TYPE_CHECKING:
    from clarray.codegen.writer.kernel_writer import KernelWriter

# How tightly C binds each operator.
_ATOM = 9
_BINDING = {
    "*": 5,
    "/": 5,
    "%": 5,
    "+": 4,
    "-": 4,
    "<": 3,
    "<=": 3,
    ">": 3,
    ">=": 3,
    "==": 2,
    "!=": 2,
    "&&": 1,
}


def _infix(symbol: str, general: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: Index, other: Any) -> Any:
        if self.dtype != BOOL and (type(other) is int or (isinstance(other, Index) and other.dtype != BOOL)):
            left, right = (other, self) if reflected else (self, other)
            # C rounds a quotient as Python does only if neither side is negative.
            if symbol not in "/%" or (never_negative(left) and never_negative(right)):
                return _combined(left, symbol, right)
        return general(self, other)

    return method


class Index(Tile):
    """An integer of the kernel's index type, or a comparison of two. It must not overflow."""

    def __init__(
        self,
        writer: KernelWriter,
        text: str,
        scope: Scope,
        never_negative: bool = True,
        binding: int = _ATOM,
        dtype: DType | None = None,
    ) -> None:
        bracketed = text if binding == _ATOM else f"({text})"
        super().__init__(writer, writer.index_dtype if dtype is None else dtype, 1, [bracketed], scope)
        self._text = text
        self._binding = binding
        self._never_negative = never_negative

    __add__, __radd__ = _infix("+", Tile.__add__), _infix("+", Tile.__radd__, True)
    __sub__, __rsub__ = _infix("-", Tile.__sub__), _infix("-", Tile.__rsub__, True)
    __mul__, __rmul__ = _infix("*", Tile.__mul__), _infix("*", Tile.__rmul__, True)
    __floordiv__, __rfloordiv__ = _infix("/", Tile.__floordiv__), _infix("/", Tile.__rfloordiv__, True)
    __mod__, __rmod__ = _infix("%", Tile.__mod__), _infix("%", Tile.__rmod__, True)
    __lt__, __le__ = _infix("<", Tile.__lt__), _infix("<=", Tile.__le__)
    __gt__, __ge__ = _infix(">", Tile.__gt__), _infix(">=", Tile.__ge__)
    __eq__, __ne__ = _infix("==", Tile.__eq__), _infix("!=", Tile.__ne__)

    def __and__(self, other: Any) -> Any:
        if self.dtype == BOOL and isinstance(other, Index) and other.dtype == BOOL:
            return _combined(self, "&&", other)
        return Tile.__and__(self, other)


def never_negative(value: Index | int) -> bool:
    return value >= 0 if isinstance(value, int) else value._never_negative


def bare(value: Tile | int) -> str:
    """The C text of a single value, without outer brackets."""
    text = str(value)  # checks the scope
    return value._text if isinstance(value, Index) else text


def all_of(conditions: list[Any]) -> Any:
    """The conjunction of conditions that are tiles or, where they are known already, bools."""
    result: Any = True
    for condition in conditions:
        if condition is False:
            return False
        if condition is not True:
            result = condition if result is True else operator.and_(result, condition)
    return result


def _combined(left: Any, symbol: str, right: Any) -> Index:
    for side_value, other, is_right in ((right, left, True), (left, right, False)):
        known = 0 if isinstance(side_value, Index) and side_value._text == "0" else side_value
        if type(known) is int and isinstance(other, Index):
            neutral = {"+": 0, "*": 1, **({"-": 0, "/": 1} if is_right else {})}.get(symbol)
            if known == neutral:
                return other
            if (symbol, known) == ("*", 0) or (is_right and (symbol, known) == ("%", 1)):
                return Index(other._writer, "0", other._writer._code.root)
    if symbol == "+" and type(right) is int and right < 0:
        symbol, right = "-", -right
    binding = _BINDING[symbol]

    def side(value: Index | int, loosest: int) -> str:
        if isinstance(value, int):
            return str(value)
        value._check_scope()
        return value._text if value._binding >= loosest else value._rows[0]

    indices = [value for value in (left, right) if isinstance(value, Index)]
    writer = indices[0]._writer
    writer._check_own(indices)
    result = Index(
        writer,
        f"{side(left, binding)} {symbol} {side(right, binding + (symbol not in ('+', '&&')))}",
        max((index._scope for index in indices), key=lambda scope: scope.depth),
        symbol != "-" and never_negative(left) and never_negative(right),
        binding,
        None if binding >= _BINDING["+"] else BOOL,
    )
    for index in indices:  # which count as used only once the expression is
        result._arguments |= index._arguments
    return result
