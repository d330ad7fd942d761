"""Tiles: the small matrices of values that a kernel computes with."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.codegen.writer.code import Scope
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Formula, Term, render_cast
from clarray.spec.dtypes import INT32, INT64, DType

if TYPE_CHECKING:
    from clarray.codegen.writer.kernel_writer import KernelWriter

MAX_WIDTH = 16
_WIDENING = Formula("convert_long$N(as_$U($a) ^ 0x80000000u) - 0x80000000L")


def _operator(name: str, reflected: bool = False) -> Callable[[Tile, Any], Tile]:
    def method(self: Tile, other: Any) -> Tile:
        return self._writer.apply(name, *((other, self) if reflected else (self, other)))

    return method


class Tile:
    """`height` rows of `width` values, each row one C variable. A `KernelWriter` makes them.

    Operators and ufuncs (`np.exp(tile)`) follow NumPy's rules for dtypes and results, and a tile
    with one row or one column is broadcast to fit the other operand.
    """

    def __init__(
        self, writer: KernelWriter, dtype: DType, width: int, rows: Sequence[str], scope: Scope
    ) -> None:
        self._writer = writer
        self._rows = tuple(rows)
        self._scope = scope
        #: The kernel's arguments that its text names.
        self._arguments: dict[str, None] = {}
        #: The width of the C vector: the lanes beyond `width` are padding.
        self._lanes = spelling.power_of_two_above(width)
        self.dtype = dtype
        self.height = len(self._rows)
        self.width = width

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width."""
        return self.height, self.width

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {', '.join(self._rows)}: {self.height} x {self.width} {self.dtype}>"

    def __str__(self) -> str:
        """The C text of a tile of one row, for raw code."""
        if self.height != 1:
            raise ValueError(f"a tile of {self.height} rows has no single C expression: take tile[row]")
        return self._term(0).text

    def __bool__(self) -> bool:
        raise TypeError("a tile has no value until the kernel runs: use `with writer.if_(...)` or `select`")

    def _check_scope(self) -> None:
        if not self._scope.is_open:
            raise ValueError(f"{self!r} is out of scope: it was made inside a block that has ended")

    def _term(self, row: int) -> Term:
        """A row as an operand. A single row stands for every row."""
        self._check_scope()
        self._writer._used |= self._arguments
        return Term(self._rows[row if self.height > 1 else 0], self.dtype, self._lanes)

    def __getitem__(self, key: int | slice | tuple[int | slice, int | slice]) -> Tile:
        """The tile of some rows and columns. It stays two-dimensional."""
        row_key, column_key = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = _picked(row_key, self.height), _picked(column_key, self.width)
        columns += [columns[-1]] * (spelling.power_of_two_above(width := len(columns)) - len(columns))
        texts = [self._term(row).text for row in rows]
        if self.width > 1 and columns != list(range(self._lanes)):
            texts = [spelling.lanes(text, columns) for text in texts]
        if isinstance(self, Variable) or width > 1:
            return self._writer._declare("part", self.dtype, width, texts)
        return Tile(self._writer, self.dtype, width, texts, self._scope)

    @property
    def T(self) -> Tile:
        """The tile with its rows as columns."""
        terms = [self._term(row) for row in range(self.height)]
        columns = [[term.lane(column) for term in terms] for column in range(self.width)]
        return self._writer._from_elements("transposed", self.dtype, columns)

    def astype(self, dtype: DTypeLike) -> Tile:
        """The values cast to another dtype, as NumPy casts them."""
        wanted = self._writer._dtype(dtype)
        if wanted == self.dtype and not isinstance(self, Variable):
            return self
        features, terms = self._writer._features, map(self._term, range(self.height))
        if (self.dtype, wanted) == (INT32, INT64) and not features.vectors:
            # llvmpipe, which is such a device, compares a plainly widened int with any constant wrongly.
            rows = [_WIDENING.render([term], wanted, term.width, 1) for term in terms]
        else:
            rows = [render_cast(term, wanted, features.math_width) for term in terms]
        return self._writer._declare("cast", wanted, self.width, rows)

    def sum(self, axis: int | None = None) -> Tile:
        """The sum along an axis, or of everything, in the tile's own dtype."""
        if axis not in (None, -2, -1, 0, 1):
            raise ValueError(f"a tile has the axes 0 and 1, not {axis}")
        total = self
        if axis not in (-1, 1):
            total = functools.reduce(operator.add, [total[row] for row in range(total.height)])
        if axis not in (-2, 0):
            total = functools.reduce(operator.add, [total[:, column] for column in range(total.width)])
        return total

    def __matmul__(self, other: Tile) -> Tile:
        if not isinstance(other, Tile):
            return NotImplemented
        if self.width != other.height:
            raise ValueError(f"tiles of shapes {self.shape} and {other.shape} have no product")
        return functools.reduce(operator.add, (self[:, k] * other[k] for k in range(self.width)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Tile:
        if method != "__call__" or options:
            return NotImplemented
        return self._writer.apply(ufunc.__name__, *operands)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        def clip(tile: Any, a_min: Any, a_max: Any) -> Tile:
            raised = tile if a_min is None else self._writer.apply("maximum", tile, a_min)
            return raised if a_max is None else self._writer.apply("minimum", raised, a_max)

        known: dict[Any, Any] = {np.where: self._writer.select, np.clip: clip, np.sum: Tile.sum}
        return known[function](*args, **options) if function in known else NotImplemented

    def __neg__(self) -> Tile:
        return self._writer.apply("negative", self)

    def __abs__(self) -> Tile:
        return self._writer.apply("absolute", self)

    def __invert__(self) -> Tile:
        return self._writer.apply("invert", self)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", True)
    __lshift__, __rlshift__ = _operator("left_shift"), _operator("left_shift", True)
    __rshift__, __rrshift__ = _operator("right_shift"), _operator("right_shift", True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]


def _assigning(name: str) -> Callable[[Variable, Any], Variable]:
    def method(self: Variable, other: Any) -> Variable:
        result = self._writer.apply(name, self, other)
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeError(f"{name} gives {result.dtype}, which a variable of {self.dtype} cannot hold")
        self.assign(result)
        return self

    return method


class Variable(Tile):
    """A tile that can change, and so carry a value out of a branch or around a loop."""

    def assign(self, value: Any) -> None:
        """Give it a new value, cast to its dtype and broadcast to its shape."""
        tile = self._writer._fitted(value, self.dtype, self.shape)
        for row in range(self.height):
            self._writer.raw(f"{self._term(row).text} = {tile._term(row).widened(self._lanes)};")

    __iadd__, __isub__, __imul__ = _assigning("add"), _assigning("subtract"), _assigning("multiply")
    __itruediv__, __ifloordiv__ = _assigning("divide"), _assigning("floor_divide")
    __imod__, __ipow__ = _assigning("remainder"), _assigning("power")
    __iand__, __ior__, __ixor__ = (
        _assigning("bitwise_and"),
        _assigning("bitwise_or"),
        _assigning("bitwise_xor"),
    )
    __ilshift__, __irshift__ = _assigning("left_shift"), _assigning("right_shift")


def _picked(key: int | slice, length: int) -> list[int]:
    if isinstance(key, slice):
        picked = list(range(length)[key])
        if not picked:
            raise IndexError("a tile cannot be empty")
        return picked
    if not -length <= operator.index(key) < length:
        raise IndexError(f"index {key} is outside a tile's side of {length}")
    return [key % length]


def common_shape(tiles: Sequence[Tile]) -> tuple[int, int]:
    height, width = max(tile.height for tile in tiles), max(tile.width for tile in tiles)
    if any(tile.height not in (1, height) or tile.width not in (1, width) for tile in tiles):
        raise ValueError(f"tile shapes do not match: {', '.join(str(tile.shape) for tile in tiles)}")
    return height, width


def check_shape(dtype: DType, height: int, width: int) -> None:
    if height < 1 or not 1 <= width <= MAX_WIDTH:
        raise ValueError(f"a tile has at least one row and 1 to {MAX_WIDTH} columns, not {height} x {width}")
    if dtype.kind == "c" and width > 1:
        raise ValueError("a complex tile has one column")
