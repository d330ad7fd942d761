"""Householder reflectors: QR, the reductions to two diagonals, and products with the orthogonal factors.

Every matrix here is a stack in C order at the start of its buffer, and holds each *column* as a row.
"""

from __future__ import annotations

from typing import NamedTuple

from clarray.codegen.library.linalg import householder_kernels
from clarray.core import products
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.linalg import operands
from clarray.linalg.orthogonal import stacks
from clarray.spec import layout

#: A work-item keeps a weight for each reflector of a block in so many bytes.
_BLOCK_BYTES = 512


class Reflectors(NamedTuple):
    """The product of I - tau v v^H over the rows v of `vectors`, of which row j is zero before j."""

    vectors: ClArray
    taus: ClArray

    def apply(self, targets: ClArray, is_triangular: bool = False) -> None:
        """Multiply the columns `targets` by the product. If it `is_triangular`, column j is zero after j."""
        _, rank, length = self.vectors.shape
        width = min(householder_kernels.WIDEST_BLOCK, _BLOCK_BYTES // targets.itemsize)
        starts = range(0, min(rank, max(1, length - _longest_unblocked(targets) + width)), width)
        for start, stop in zip(starts[::-1], (rank, *starts[:0:-1]), strict=True):
            self.apply_block(range(start, stop), targets, start * is_triangular, False)
        # Or the last subtraction would leave its product for a later transposition, and wait for the caller.
        targets._storage.tape.run()

    def apply_block(self, block: range, targets: ClArray, first: int, is_adjoint: bool) -> None:
        """Multiply the columns from `first` on by the product of a `block`, or by its adjoint."""
        (_, count, length), rank = targets.shape, self.taus.shape[1]
        if length - block.start <= _longest_unblocked(targets):
            whole = (targets.shape, count - first, rank, block, is_adjoint, targets.dtype)
            operands.change(householder_kernels.reflect, whole, [targets, *self], 0)
            return
        vectors = self.vectors[:, block.start : block.stop, block.start :]
        conjugates, changed = vectors.conj(), targets[:, first:, block.start :]
        overlaps, found = (
            products.matmul(left, right.mT).astype(targets.dtype, "C", copy=False)
            for left, right in ((conjugates, vectors), (changed, conjugates))
        )
        problem, shape = (found.shape, rank, block.start, is_adjoint, targets.dtype), found._layout
        (weights,) = calls.run(
            householder_kernels.block_weights, problem, [found, overlaps, self.taus, shape]
        )
        products.subtract_product(changed, weights, vectors)


def _longest_unblocked(array: ClArray) -> int:
    return householder_kernels.LONGEST_UNBLOCKED[array._storage.tape.features.is_sequential]


def triangularize(columns: ClArray) -> Reflectors:
    """Q of a QR factorisation. R takes the place of `columns`; below its diagonal is only debris."""
    batch, count, length = columns.shape
    rank, dtype, width = min(count, length), columns.dtype, householder_kernels.WIDEST_PANEL
    q = Reflectors(
        operands.filled((batch, rank, length), 0, dtype, columns),
        operands.filled((batch, rank), 0, dtype, columns),
    )
    for start in range(0, rank, width):
        block = range(start, min(start + width, rank))
        problem = (columns.shape, start, len(block), dtype)
        operands.change(householder_kernels.panel, problem, [columns, *q], 0, 1, 2)
        if block.stop < count:
            q.apply_block(block, columns, block.stop, True)
    return q


def condense(matrices: ClArray, sides: int) -> tuple[ClArray, Reflectors]:
    """The two diagonals, (batch, 2, n), that reflectors leave of square `matrices`, which are overwritten.

    With one side the matrices are Hermitian, and become tridiagonal. With two, each is followed by its
    adjoint and becomes bidiagonal, and its left reflectors are followed by its right ones.
    """
    count, n, _ = matrices.shape
    batch, dtype = count // sides, matrices.dtype
    vectors, sums = (operands.filled(shape, 0, dtype, matrices) for shape in (matrices.shape, (batch, 3, n)))
    results = [layout.dense((count, n), dtype), layout.dense((batch, 2, n), stacks.real_dtype(matrices))]
    problem = (batch, n, sides, dtype)
    taus, bands = operands.change(
        householder_kernels.condense, problem, [matrices, vectors, *results, sums], 0, 1, 4
    )
    return bands, Reflectors(vectors, taus)
