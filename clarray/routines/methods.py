"""The methods of arrays and of ufuncs that are routines."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from clarray.core import (
    elementwise,
    float_errors,
)
from clarray.core.array import SCALAR, ClArray, become, members_of, refuse_subclass
from clarray.core.indexing import basic
from clarray.core.quantization import decoration
from clarray.core.sharing import fallback
from clarray.core.ufuncs.classes import single_out, ufunc
from clarray.routines.creation import arrays, matrices
from clarray.routines.indexing import piecewise, taking
from clarray.routines.linear_algebra import products, stacked_products
from clarray.routines.manipulation import rearranging, shapes
from clarray.routines.math import elementwise_functions, reductions, rounding, ufunc_methods
from clarray.routines.sorting import partitioning, searching, sorts
from clarray.routines.statistics import moments
from clarray.spec.errors import NoSoftwareFormError


@members_of(ClArray)
class RoutineMethods:
    def __init__(self: ClArray, shape: Any, dtype: DTypeLike | None = None, *, order: str = "C") -> None:
        refuse_subclass(type(self))
        become(self, arrays.empty(shape, dtype, order))

    def __reduce__(self: ClArray) -> tuple[Any, ...]:
        # Stored pickles depend on this: the public `clarray.array`, called with a NumPy array.
        if self._mode == SCALAR:
            return operator.getitem, (self[...], ())
        if parts := decoration.parts_of(self):
            return operator.methodcaller("decorate", parts[1]), (parts[0],)
        return arrays.array, (self.get(),)

    def sort(
        self: ClArray,
        axis: int = -1,
        kind: str | None = None,
        order: Any = None,
        *,
        stable: bool | None = None,
    ) -> None:
        """Sort in place."""
        elementwise.check_writable(self)
        basic.assign(self, sorts.sort(self, operator.index(axis), kind, order, stable=stable))

    def partition(
        self: ClArray, kth: Any, axis: int = -1, kind: str = "introselect", order: Any = None
    ) -> None:
        """Partition in place."""
        elementwise.check_writable(self)
        basic.assign(self, partitioning.partition(self, kth, operator.index(axis), kind, order))

    def compress(
        self: ClArray, condition: Any, axis: int | None = None, out: ClArray | None = None
    ) -> ClArray:
        return taking.compress(condition, self, axis, out)

    def choose(self: ClArray, *choices: Any, out: ClArray | None = None, mode: str = "raise") -> ClArray:
        return piecewise.choose(self, choices[0] if len(choices) == 1 else choices, out, mode)

    __imatmul__ = stacked_products.imatmul
    take = taking.take
    put = taking.put
    repeat = rearranging.repeat
    round = rounding.round
    diagonal = matrices.diagonal
    trace = matrices.trace
    argpartition = partitioning.argpartition
    argsort = sorts.argsort
    searchsorted = sorts.searchsorted
    nonzero = searching.nonzero
    squeeze = shapes.squeeze
    swapaxes = shapes.swapaxes
    clip = elementwise_functions.clip
    sum = reductions.sum
    prod = reductions.prod
    min = reductions.min
    max = reductions.max
    argmin = reductions.argmin
    argmax = reductions.argmax
    any = reductions.any
    all = reductions.all
    mean = moments.mean
    var = moments.var
    std = moments.std
    cumsum = reductions.cumsum
    cumprod = reductions.cumprod
    dot = products.dot


@members_of(ufunc)
class UfuncMethods:
    def reduce(
        self: ufunc,
        array: Any,
        axis: Any = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> ClArray:
        """Combine the elements along some axes."""
        options = {"keepdims": keepdims, "initial": initial, "where": where}
        return _checked(
            ufunc_methods.reduce, self, array, axis=axis, dtype=dtype, out=single_out(out), **options
        )

    def accumulate(
        self: ufunc, array: Any, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> ClArray:
        """The running combination along an axis."""
        return _checked(ufunc_methods.accumulate, self, array, axis=axis, dtype=dtype, out=single_out(out))

    def reduceat(
        self: ufunc, array: Any, indices: Any, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> ClArray:
        """Combine the elements from each index up to the next."""
        return _checked(
            ufunc_methods.reduceat, self, array, indices, axis=axis, dtype=dtype, out=single_out(out)
        )

    def outer(self: ufunc, a: Any, b: Any, /, **options: Any) -> Any:
        """The result for every pair of an element of `a` and one of `b`."""
        return ufunc_methods.outer(self, a, b, **options)

    def at(self: ufunc, a: ClArray, indices: Any, b: Any = None, /) -> None:
        """Update `a[indices]` in place, once for each time that an index occurs."""
        _checked(ufunc_methods.at, self, a, indices, *(() if b is None else (b,)))


def _checked(method: Callable[..., Any], op: ufunc, *args: Any, **options: Any) -> Any:
    with contextlib.suppress(NoSoftwareFormError):
        if float_errors.in_force():
            run = functools.partial(method, op)
            return float_errors.checked_method(op.__name__, method.__name__, run, *args, **options)
        return method(op, *args, **options)
    given = {name: value for name, value in options.items() if value is not None or name == "axis"}
    return fallback.in_float64(getattr(op._original(), method.__name__), args, given)
