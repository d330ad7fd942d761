"""Eigenvalues of tridiagonal matrices (one side) and singular values of bidiagonal ones (two sides).

Small ones take implicit QR iterations. Larger ones take divide and conquer, or bisection if no vectors
are wanted. `failures` has an int32 for each matrix, which is set if an iteration does not converge.
"""

from __future__ import annotations

from clarray.codegen.library.linalg import band_kernels
from clarray.core import products
from clarray.core.array import ClArray
from clarray.engine.execute import direct
from clarray.linalg import operands
from clarray.spec.dtypes import DType

#: The largest matrix that is not divided.
LARGEST_LEAF = 32


def values_of(bands: ClArray, sides: int, failures: ClArray) -> ClArray:
    """Eigenvalues upwards, or singular values downwards."""
    batch, _, n = bands.shape
    ordered = operands.empty((batch, n), bands.dtype, bands)
    if n > LARGEST_LEAF:
        direct.run(band_kernels.bisect, (batch, n, sides, bands.dtype), [bands, ordered], [1])
        return ordered
    values = operands.empty((batch, n), bands.dtype, bands)
    # The bands stand in for the vectors, which the kernels do not touch.
    problem = (batch, n, 1, n, sides, False, bands.dtype)
    direct.run(band_kernels.leaves, problem, [bands, failures, values, bands], [2], updated=[1])
    direct.run(
        band_kernels.arrange, (batch, n, n, sides, False, bands.dtype), [values, bands, ordered, bands], [2]
    )
    return ordered


def decompose(bands: ClArray, sides: int, dtype: DType, failures: ClArray) -> tuple[ClArray, ClArray]:
    """The values, and their vectors of the `dtype` as rows: (batch * sides, n, n), with U before V."""
    (batch, _, n), real = bands.shape, bands.dtype
    # Zeros pad the matrix, so that the blocks of a level are alike. They stay apart from the rest.
    blocks = 1
    while blocks * LARGEST_LEAF < n:
        blocks *= 2
    size = -(-n // blocks)
    values = operands.empty((batch, blocks * size), real, bands)
    vectors = operands.empty((sides * batch * blocks, size, size), real, bands)
    tensors = [bands, failures, values, vectors]
    direct.run(band_kernels.leaves, (batch, n, blocks, size, sides, True, real), tensors, [2, 3], updated=[1])
    while blocks > 1:
        blocks, size = blocks // 2, size * 2
        mixers = operands.empty((len(vectors), size // 2, size), real, bands)
        tensors = [bands, values, vectors, mixers]
        direct.run(band_kernels.merge, (batch, n, blocks, size, sides, real), tensors, [3], updated=[1])
        vectors = products.matmul(vectors, mixers).astype(real, "C", copy=False).reshape(-1, size, size)
    ordered, rows = (
        operands.empty((batch, n), real, bands),
        operands.empty((batch * sides, n, n), dtype, bands),
    )
    direct.run(
        band_kernels.arrange, (batch, n, size, sides, True, dtype), [values, vectors, ordered, rows], [2, 3]
    )
    return ordered, rows
