"""`ClArray.flat`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clarray.core import conversion, elementwise, views
from clarray.core.array import SCALAR, ClArray, Elements
from clarray.core.indexing import advanced
from clarray.core.primitives import indirect, reducing
from clarray.spec.dtypes import INT64


def _needs_copy(array: ClArray) -> bool:
    """Whether no view has the elements along one axis."""
    return views.reshaped(array._layout, (array.size,)) is None


def _gather(array: ClArray, numbers: ClArray) -> ClArray:
    """The elements with these valid numbers in C order. A flattened copy of a broadcast might not fit."""
    offsets: Any = 0
    for n, stride in zip(array.shape[::-1], array.strides[::-1], strict=True):
        offsets, numbers = offsets + numbers % n * (stride // array.itemsize), numbers // n
    offsets = offsets.astype(indirect.index_dtype(array), copy=False)
    return views.scalar_if_0d(indirect.gather(indirect.anchored(array), offsets))


def _are_integers(key: Any) -> bool:
    if type(key) is list:
        return all(type(item) is int for item in key) and bool(key)
    return isinstance(key, ClArray | np.ndarray | np.integer) and key.dtype.kind in "iu"


def _comparison(function: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: function(self.copy(), other.copy() if type(other) is flatiter else other)


class flatiter(Elements):  # noqa: N801
    """An array's elements in C order, to index, to assign to, or to iterate over."""

    __eq__, __ne__, __lt__ = map(_comparison, (operator.eq, operator.ne, operator.lt))
    __le__, __gt__, __ge__ = map(_comparison, (operator.le, operator.gt, operator.ge))

    def __init__(self, base: ClArray) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> tuple[int, ...]:
        """Those of the next element. After the last, the first axis is at its end."""
        if not (len(self) and self.base.ndim):
            return (0,) * self.base.ndim
        return tuple(map(int, np.unravel_index(self.index, (len(self.base) + 1, *self.base.shape[1:]))))

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> flatiter:
        return self

    def __next__(self) -> ClArray:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> ClArray:
        if type(key) is int:
            return self.base[self._coordinates(key)]
        if _are_integers(key) and _needs_copy(self.base):
            key, tape = key if type(key) is ClArray else np.asarray(key), self.base._storage.tape
            return _gather(self.base, advanced.checked_indices(key, len(self), 0, INT64, tape))
        picked = views.reshape(self.base, -1)[key]
        return picked if picked._mode == SCALAR else picked.copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        """Values that are too few start again."""
        base, tape = self.base, self.base._storage.tape
        if type(key) is int:
            base[self._coordinates(key)] = value
            return
        elementwise.check_writable(base)
        values = value if type(value) is ClArray else conversion.from_nested(value, tape, base.dtype)
        numbers = views.reshape(reducing.counter((base.size,), INT64, tape)[key], -1)
        if values.size and numbers.size:
            cycled = views.reshape(values, -1)[reducing.counter(numbers.shape, INT64, tape) % values.size]
            coordinates = []
            for n in reversed((1, *base.shape)):
                coordinates.append(numbers % n)
                numbers = numbers // n
            base[None][tuple(reversed(coordinates))] = cycled

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.copy().__array__(dtype, copy)

    def copy(self) -> ClArray:
        """The elements as a new array of one axis."""
        return self.base.flatten()

    def _coordinates(self, number: int) -> tuple[Any, ...]:
        if not -len(self) <= number < len(self):
            raise IndexError(f"index {number} is out of bounds for size {len(self)}")
        return np.unravel_index(number % len(self), self.base.shape)
