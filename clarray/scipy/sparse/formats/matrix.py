"""The older interface, in which `*` and `**` are the matrix product and power."""

from __future__ import annotations

import operator
from types import GenericAlias
from typing import Any

import numpy as np

from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.rows import canonical_facts, rows_of
from clarray.scipy.sparse.formats.base import public
from clarray.scipy.sparse.operands import is_scalar, upcast
from clarray.spec import dtypes


def matrix_power(A: Any, power: int) -> Any:
    """A square sparse matrix, multiplied by itself `power` times."""
    if A.ndim != 2 or A.shape[0] != A.shape[1]:
        raise TypeError(f"a matrix of shape {A.shape} is not square")
    if not isinstance(power, int | np.integer) or power < 0:
        raise ValueError(f"the power must be an integer that is not negative, not {power!r}")
    if power == 0:
        n, dtype = A.shape[0], dtypes.index_dtype(*A.shape)
        indices, indptr = (arrays.counting(count, dtype, A.data) for count in (n, n + 1))
        identity = rows_of(arrays.full(n, 1, A.dtype, A.data), indices, indptr, (n, n), canonical_facts())
        return A._class("dia")._of_rows(identity, A.shape)
    if power == 1:
        return A.copy()
    half = A if power < 4 else matrix_power(A, power // 2)
    return A @ half @ half if power % 2 else half @ half


@public
class spmatrix:
    """The base of the sparse matrices, whose `*` is the matrix product."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __mul__(self: Any, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self._product(other)

    def __rmul__(self: Any, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self._product(other, is_reflected=True)

    def __pow__(self: Any, n: Any) -> Any:
        return matrix_power(self, n)

    def asfptype(self: Any) -> Any:
        """The matrix itself if it holds floats, else in the narrowest that holds its values."""
        return self.astype(upcast(self.data, self.dtype, "f4"), copy=False)

    def get_shape(self: Any) -> tuple[int, int]:
        return self.shape

    def getformat(self: Any) -> str:
        return self.format

    def getH(self: Any) -> Any:
        """The conjugate transpose."""
        return self.conjugate().transpose()

    def getnnz(self: Any, axis: Any = None) -> Any:
        """The number of stored values: in all, or along an axis."""
        return self._stored_counts(axis)

    def getrow(self: Any, i: int) -> Any:
        """A copy of one row, as CSR."""
        return (self if self.format == "csc" else self.tocsr())[operator.index(i), :].tocsr()

    def getcol(self: Any, j: int) -> Any:
        """A copy of one column."""
        return (self if self.format == "csc" else self.tocsr())[:, operator.index(j)]
