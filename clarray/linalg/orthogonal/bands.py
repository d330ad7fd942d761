"""Eigenvalues of tridiagonal matrices (one side) and singular values of bidiagonal ones (two sides).

Small ones take implicit QR iterations. Larger ones take divide and conquer, or bisection if no vectors
are wanted. `failures` has an int32 for each matrix, which is set if an iteration does not converge.
"""

from __future__ import annotations

from clarray.codegen.library.linalg import band_kernels
from clarray.core import products
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.linalg import operands
from clarray.spec import layout
from clarray.spec.dtypes import DType

#: The largest matrix that is not divided.
LARGEST_LEAF = 32


def values_of(bands: ClArray, sides: int, failures: ClArray) -> ClArray:
    """Eigenvalues upwards, or singular values downwards."""
    batch, _, n = bands.shape
    shape = layout.dense((batch, n), bands.dtype)
    if n > LARGEST_LEAF:
        return calls.run(band_kernels.bisect, (batch, n, sides, bands.dtype), [bands, shape])[0]
    # The bands stand in for the vectors, which the kernels do not touch.
    leaf, whole = (batch, n, 1, n, sides, False, bands.dtype), (batch, n, n, sides, False, bands.dtype)
    (values,) = operands.change(band_kernels.leaves, leaf, [bands, failures, shape, bands], 1)
    return calls.run(band_kernels.arrange, whole, [values, bands, shape, bands])[0]


def decompose(bands: ClArray, sides: int, dtype: DType, failures: ClArray) -> tuple[ClArray, ClArray]:
    """The values, and their vectors of the `dtype` as rows: (batch * sides, n, n), with U before V."""
    (batch, _, n), real = bands.shape, bands.dtype
    # Zeros pad the matrix, so that the blocks of a level are alike. They stay apart from the rest.
    blocks = 1
    while blocks * LARGEST_LEAF < n:
        blocks *= 2
    size = -(-n // blocks)
    results = [
        layout.dense(shape, real) for shape in ((batch, blocks * size), (sides * batch * blocks, size, size))
    ]
    leaves = (batch, n, blocks, size, sides, True, real)
    values, vectors = operands.change(band_kernels.leaves, leaves, [bands, failures, *results], 1)
    while blocks > 1:
        blocks, size = blocks // 2, size * 2
        level, shape = (
            (batch, n, blocks, size, sides, real),
            layout.dense((len(vectors), size // 2, size), real),
        )
        (mixers,) = operands.change(band_kernels.merge, level, [bands, values, vectors, shape], 1)
        vectors = products.matmul(vectors, mixers).astype(real, "C", copy=False).reshape(-1, size, size)
    results = [layout.dense((batch, n), real), layout.dense((batch * sides, n, n), dtype)]
    whole = (batch, n, size, sides, True, dtype)
    ordered, rows = calls.run(band_kernels.arrange, whole, [values, vectors, *results])
    return ordered, rows
