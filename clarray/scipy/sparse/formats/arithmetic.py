"""The operators and the elementwise functions of sparse matrices."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion, views
from clarray.core.array import ClArray
from clarray.core.ufuncs.classes import by_name
from clarray.core.warning import warn
from clarray.scipy.sparse.algorithms import arrays, merging, ordering, products, selecting
from clarray.scipy.sparse.algorithms.rows import Rows
from clarray.scipy.sparse.formats.base import Base, Entries, as_2d, as_sparse, entries_of_rows, is_sparse
from clarray.scipy.sparse.operands import SparseEfficiencyWarning, is_dense, is_scalar, upcast
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, INT32, DType


def _keeps_zero(ufunc: str) -> Callable[[Arithmetic], Any]:
    def method(self: Arithmetic) -> Any:
        return self._mapped(by_name[ufunc])

    method.__name__, method.__doc__ = ufunc, f"`{ufunc}` of each element."
    return method


def _comparison(ufunc: str) -> Callable[[Arithmetic, Any], Any]:
    def method(self: Arithmetic, other: Any) -> Any:
        if ufunc in ("equal", "not_equal") and is_sparse(other) and other.shape != self.shape:
            return ufunc == "not_equal"
        return self._elementwise(ufunc, other)

    return method


class Arithmetic(Base):
    __eq__, __ne__ = _comparison("equal"), _comparison("not_equal")
    __lt__, __le__ = _comparison("less"), _comparison("less_equal")
    __gt__, __ge__ = _comparison("greater"), _comparison("greater_equal")
    __abs__ = _keeps_zero("absolute")
    sin, tan, arcsin, arctan = map(_keeps_zero, ("sin", "tan", "arcsin", "arctan"))
    sinh, tanh, arcsinh, arctanh = map(_keeps_zero, ("sinh", "tanh", "arcsinh", "arctanh"))
    rint, floor, ceil, trunc, sign = map(_keeps_zero, ("rint", "floor", "ceil", "trunc", "sign"))
    sqrt, expm1, log1p, deg2rad, rad2deg = map(_keeps_zero, ("sqrt", "expm1", "log1p", "deg2rad", "rad2deg"))

    def _mapped(self, function: Callable[[ClArray], ClArray]) -> Any:
        summed = self._summed()
        return summed._scaled(function(summed._values()))

    def _scaled(self, data: ClArray) -> Any:
        return self._with_data(data.astype(upcast(data, data.dtype), copy=False))

    def _dense(self, other: Any) -> ClArray:
        return conversion.as_array_beside(other, self._data)

    def _own_rows(self) -> Rows:
        """The columns of CSC, and the rows of any other format."""
        return self._rows(self.format == "csc")

    def _of_own_rows(self, rows: Rows, shape: tuple[int, ...]) -> Any:
        """CSC from its columns if this is CSC, and else CSR."""
        return self._class("csc" if self.format == "csc" else "csr")._of_stored(rows, shape)

    def _merged(self, ufunc: str, other: Base) -> Any:
        if other.shape != self.shape:
            raise ValueError(f"the shapes {self.shape} and {other.shape} of two sparse matrices differ")
        dtype = upcast(self._data, self.dtype, other.dtype)
        ufunc = "not_equal" if ufunc == "subtract" and dtype == BOOL else ufunc
        merged = merging.elementwise(ufunc, self._own_rows(), other._rows(self.format == "csc"), dtype)
        return self._of_own_rows(merged, self.shape)

    def _elementwise(self, name: str, other: Any) -> Any:
        """A comparison, `maximum` or `minimum`."""
        ufunc = by_name[name]
        if is_sparse(other):
            other = as_sparse(other, self._data)
            if other.shape != self.shape or not getattr(np, name)(0, 0):
                return self._merged(name, other)
            other = other.toarray()
        elif not is_scalar(other):
            return ufunc(self.toarray(), self._dense(other)) if is_dense(other) else NotImplemented
        elif isinstance(other, str | bytes):
            return NotImplemented
        elif not getattr(np, name)(0, other.get() if isinstance(other, ClArray) else other):
            rows = ordering.canonical(self._own_rows())
            return self._of_own_rows(
                selecting.without_zeros(rows.with_data(ufunc(rows.data, other))), self.shape
            )
        warn(f"this {name} is not zero at zero, so its result is not sparse", SparseEfficiencyWarning)
        is_comparison = name not in ("maximum", "minimum")
        format = "csr" if is_comparison and self.format != "csc" else self.format
        return self._class(format)._of_dense(ufunc(self.toarray(), other))

    def maximum(self, other: Any) -> Any:
        """The greater of each pair of elements."""
        return _supported(self._elementwise("maximum", other), other)

    def minimum(self, other: Any) -> Any:
        """The lesser of each pair of elements."""
        return _supported(self._elementwise("minimum", other), other)

    def _add(self, name: str, other: Any, is_reflected: bool = False) -> Any:
        if is_scalar(other):
            if other != 0:
                raise NotImplementedError("adding a number to a sparse matrix would fill it: use toarray()")
            return -self if is_reflected and name == "subtract" else self.copy()
        if is_sparse(other):
            other = as_sparse(other, self._data)
            return other._merged(name, self) if is_reflected else self._merged(name, other)
        if not is_dense(other):
            return NotImplemented
        pair = (self.toarray(), views.broadcast_to(self._dense(other), self.shape))
        return by_name[name](*(pair[::-1] if is_reflected else pair))

    def __add__(self, other: Any) -> Any:
        return self._add("add", other)

    def __radd__(self, other: Any) -> Any:
        return self._add("add", other, is_reflected=True)

    def __sub__(self, other: Any) -> Any:
        return self._add("subtract", other)

    def __rsub__(self, other: Any) -> Any:
        return self._add("subtract", other, is_reflected=True)

    def __neg__(self) -> Any:
        if self.dtype == BOOL:
            raise NotImplementedError("a boolean sparse matrix has no negative")
        return self._with_data(-self._values())

    def multiply(self, other: Any) -> Any:
        """The elementwise product with a number, or a dense or sparse array that broadcasts."""
        if is_scalar(other):
            return self._scaled(self._values() * other)
        if is_sparse(other):
            other = as_sparse(other, self._data)
            return self._merged("multiply", other) if other.shape == self.shape else self._times_sparse(other)
        if not is_dense(other):
            return NotImplemented
        other = self._dense(other)
        if other.ndim > 2:
            return self.toarray() * other
        shape = layout.broadcast_shapes(self.shape, other.shape)
        if other.size == 1:
            return self.multiply(other.reshape(())).reshape(shape)
        data, row, col = self._broadcast_entries(shape)
        product = Entries(data * _elements(other, row, col), row, col)
        return self._class("dia" if self.format == "dia" else "coo")._of_entries(product, shape)

    def _broadcast_entries(self, shape: tuple[int, ...]) -> Entries:
        if as_2d(shape) == as_2d(self.shape):
            return self._entries()
        rows = self._rows()
        for axis, take in enumerate((selecting.take_rows, selecting.take_columns)):
            if (length := as_2d(shape)[axis]) != rows.shape[axis]:
                rows = take(rows, arrays.full(length, 0, INT32, self._data))
        return entries_of_rows(rows)

    def _times_sparse(self, other: Arithmetic) -> Any:
        """Where the shapes differ, one operand is a single row or column, which is small as a dense array."""
        shape = layout.broadcast_shapes(self.shape, other.shape)
        large, small = (other, self) if as_2d(other.shape) == as_2d(shape) else (self, other)
        if as_2d(large.shape) != as_2d(shape):  # a column and a row
            column, line = (self, other) if as_2d(self.shape)[1] == 1 else (other, self)
            rows = merging.matmul(column._rows(), line._rows(), upcast(self._data, self.dtype, other.dtype))
            return self._class("csc" if column.format == "csc" else "csr")._of_rows(rows, shape)
        rows = ordering.canonical(large._rows())
        factors = _elements(small.toarray(), rows.owners, rows.indices)
        products = rows.data * factors
        rows = selecting.kept(rows.with_data(products), (factors != 0) & (products != 0))
        is_csc = large.format == "csc" and as_2d(small.shape)[0] == 1
        return self._class("csc" if is_csc else "csr")._of_rows(rows, shape)

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __truediv__(self, other: Any) -> Any:
        if is_sparse(other):
            if other.shape != self.shape:
                raise ValueError(f"the shapes {self.shape} and {other.shape} of two sparse matrices differ")
            dividend = self.toarray().astype(upcast(self._data, self.dtype, float if self._is_real else "?"))
            return dividend / as_sparse(other, self._data).toarray()
        if not is_scalar(other):
            return self.multiply(1 / self._dense(other)) if is_dense(other) else NotImplemented
        dtype = upcast(self._data, self.dtype, float if self._is_real else "?")
        return self._scaled(self._values().astype(dtype, copy=False) * (1 / other))

    def __imul__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        self._data *= other
        return self

    def __itruediv__(self, other: Any) -> Any:
        return self.__imul__(1.0 / other) if is_scalar(other) else NotImplemented

    def power(self, n: Any, dtype: DTypeLike | None = None) -> Any:
        """Each element to the power `n`, a number other than 0."""
        if not is_scalar(n) or not n:
            raise NotImplementedError("the exponent must be one number, and 0 would fill the matrix")
        return self._mapped(lambda x: x.astype(x.dtype if dtype is None else dtype, copy=False) ** n)

    def __pow__(self, n: Any) -> Any:
        return self.power(n)

    def __round__(self, ndigits: int = 0) -> Any:
        return self._mapped(operator.methodcaller("round", ndigits))

    @property
    def _is_real(self) -> bool:
        return self.dtype.kind != "c"

    @property
    def real(self) -> Any:
        """The real parts, whose values are a view of `data`."""
        values = self._values()
        return self._with_data(self._data[: len(values)].real)

    @property
    def imag(self) -> Any:
        """The imaginary parts. For a complex matrix, their values are a view of `data`."""
        values = self._values()
        return self._with_data(self._data[: len(values)].imag)

    def conjugate(self, copy: bool = True) -> Any:
        """The complex conjugate of each element."""
        if self._is_real:
            return self.copy() if copy else self
        return self._with_data(self._values().conj())

    def conj(self, copy: bool = True) -> Any:
        """The same as `conjugate`."""
        return self.conjugate(copy)

    def _times_dense(self, x: ClArray, dtype: DType, transposed: bool = False) -> ClArray:
        """The matrix or its transpose, times an array of one or two dimensions that fits."""
        return products.times_dense(self._rows(transposed, keeps=True), x, dtype)

    def _product(self, other: Any, is_reflected: bool = False) -> Any:
        if is_sparse(other):
            other = as_sparse(other, self._data)
            return other._sparse_product(self) if is_reflected else self._sparse_product(other)
        if not is_dense(other):
            return NotImplemented
        x = self._dense(other)
        shapes = (x.shape, self.shape) if is_reflected else (self.shape, x.shape)
        if x.ndim not in (1, 2) or shapes[0][-1] != shapes[1][0]:
            raise ValueError(f"no matrix product has operands of the shapes {shapes[0]} and {shapes[1]}")
        dtype = self.dtype if self.dtype == x.dtype else upcast(x, self.dtype, x.dtype)
        y = self._times_dense(x.T if is_reflected else x, dtype, is_reflected and self.ndim == 2)
        y = y[0] if self.ndim == 1 else y
        return y.T if is_reflected else y

    def _sparse_product(self, other: Arithmetic) -> Any:
        if self.shape[-1] != other.shape[0]:
            raise ValueError(f"no matrix product has operands of the shapes {self.shape} and {other.shape}")
        dtype, shape = upcast(self._data, self.dtype, other.dtype), (*self.shape[:-1], *other.shape[1:])
        if self.format == "csc" and other.ndim == 2:
            return self._of_own_rows(merging.matmul(other._rows(True), self._rows(True), dtype), shape)
        rows = merging.matmul(self._rows(), other._rows(other.ndim == 1), dtype)
        if not shape:
            return rows.data.sum(dtype=dtype)
        if len(shape) == 1:
            return self._class("coo")._of_rows(ordering.transposed(rows) if other.ndim == 1 else rows, shape)
        return self._class("dia" if self.format == other.format == "dia" else "csr")._of_rows(rows, shape)

    def __matmul__(self, other: Any) -> Any:
        return self._product(_no_scalar(other))

    def __rmatmul__(self, other: Any) -> Any:
        return self._product(_no_scalar(other), is_reflected=True)

    def dot(self, other: Any) -> Any:
        """The matrix product, or the product with a number."""
        return self.multiply(other) if is_scalar(other) else self @ other


def _elements(dense: ClArray, row: ClArray, col: ClArray) -> ClArray:
    """Those of an array that broadcasts to a matrix, at valid coordinates of that matrix."""
    height, width = as_2d(dense.shape)
    dtype = dtypes.index_dtype(dense.size)
    flat = row.astype(dtype) * width if height > 1 else arrays.full(row.size, 0, dtype, row)
    return arrays.take(dense, flat + col.astype(dtype) if width > 1 else flat)


def _no_scalar(other: Any) -> Any:
    if is_scalar(other):
        raise ValueError("@ takes no number: use *")
    return other


def _supported(result: Any, other: Any) -> Any:
    if result is NotImplemented:
        raise NotImplementedError(f"a sparse matrix cannot be compared with a {type(other).__name__}")
    return result
