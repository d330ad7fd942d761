"""Solving with given factors, for stacks of the shape (batch, n, n) that are not empty. Nothing waits."""

from __future__ import annotations

from clarray.codegen.library.linalg import triangular_kernels
from clarray.core import products
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect
from clarray.spec.dtypes import INT32
from clarray.spec.layout import dense


def substitute(a: ClArray, x: ClArray, is_lower: bool, is_unit: bool = False) -> None:
    """Turn the right-hand sides `x`, in C order, into the solutions. Only one triangle of `a` is read.

    With many right-hand sides it goes by halves, so that matrix products do most of the work.
    """
    (batch, n, columns), block = x.shape, triangular_kernels.block_rows(a._storage.tape.features)
    if n <= block or columns <= triangular_kernels.FEW_COLUMNS:
        offsets = [nbytes // a.itemsize for nbytes in (a._offset, *a.strides, x._offset, *x.strides[1::-1])]
        problem = (batch, n, columns, is_lower, is_unit, a.dtype)
        calls.run(triangular_kernels.solve, problem, [a, x], offsets, [1], is_urgent=True)
        return
    middle = -(-n // (2 * block)) * block
    first, second = (slice(middle), slice(middle, n))[:: 1 if is_lower else -1]
    substitute(a[:, first, first], x[:, first], is_lower, is_unit)
    products.subtract_product(x[:, second], a[:, second, first], x[:, first])
    substitute(a[:, second, second], x[:, second], is_lower, is_unit)


def permutation(pivots: ClArray, n: int, inverts: bool) -> ClArray:
    """The row that the exchanges bring to each of `n` indices; or if it `inverts`, the index of each row."""
    batch, rank = pivots.shape
    tensors = (pivots.astype(INT32, "C"), dense((batch, n), INT32))
    return calls.run(triangular_kernels.permutation, (batch, n, rank, inverts), tensors)[0]


def permuted(stack: ClArray, order: ClArray) -> ClArray:
    """New matrices in C order, with the rows that a `permutation` names."""
    steps = order.astype(indirect.index_dtype(stack), copy=False) * (stack.strides[1] // stack.itemsize)
    return indirect.gather(stack[:, :1], steps[:, :, None])
