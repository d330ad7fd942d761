"""Indexing and iterating over a `ClArray`, and reading one element as a number."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

from clarray.core.array import SCALAR, ClArray, members_of
from clarray.core.indexing import basic


@members_of(ClArray)
class ElementMethods:
    __getitem__, __setitem__ = basic.get, basic.put

    def __iter__(self: ClArray) -> Iterator[ClArray]:
        if not self._layout.shape:
            raise TypeError("iteration over a 0-d array")
        return map(basic.get, itertools.repeat(self), range(len(self)))

    def __bool__(self: ClArray) -> bool:
        if self._layout.size != 1:
            raise ValueError(
                f"The truth value of an array of {self.size} elements is ambiguous: use any() or all()"
            )
        return bool(_number(self))

    def __int__(self: ClArray) -> int:
        return int(self._scalar())

    def __float__(self: ClArray) -> float:
        return float(self._scalar())

    def __complex__(self: ClArray) -> complex:
        return complex(self._scalar())

    def __index__(self: ClArray) -> int:
        if self._layout.dtype.kind not in "iu" or self._layout.shape:
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return _number(self)

    def __round__(self: ClArray, ndigits: int | None = None) -> Any:
        return round(self._scalar(), ndigits)

    def __floor__(self: ClArray) -> int:
        return math.floor(self._scalar().item())

    def __ceil__(self: ClArray) -> int:
        return math.ceil(self._scalar().item())

    def __trunc__(self: ClArray) -> int:
        return math.trunc(self._scalar().item())

    def __hash__(self: ClArray) -> int:
        if self._mode != SCALAR:
            raise TypeError("unhashable type: 'ClArray'")
        return hash(self._scalar())

    def _scalar(self: ClArray) -> Any:
        if self._layout.shape:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self.get()[()] if self.dtype.kind == "c" else self.dtype.type(_number(self))

    def _number(self: ClArray) -> Any:
        """Its only element."""
        return _number(self)


def _number(array: ClArray) -> Any:
    tape = array._storage.tape
    found = tape.number(array._storage, array._layout.dtype, array._offset)
    return array.get().item() if found is None else found
