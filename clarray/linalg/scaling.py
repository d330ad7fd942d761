"""Keeps single precision from overflowing and underflowing where NumPy, which works in double, does not.

All scaling is by powers of two, and so exact. A matrix of ordinary sizes is left alone, and keeps its pivots.
"""

from __future__ import annotations

from clarray.codegen.library.linalg import panel_kernels
from clarray.codegen.library.linalg.blocking import SAFE_EXPONENT, Workspace
from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.linalg.operands import change, empty
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import FLOAT32, INT32

# Beyond the exponent of any float, however it is shifted.
_NO_EXPONENT = 4096
# A right-hand side stays this far below overflow.
_HIGHEST_SIDE = 120


def is_single(array: ClArray) -> bool:
    return dtypes.real_part(array.dtype) == FLOAT32


def sizes(array: ClArray) -> ClArray:
    """The larger part of each number. Unlike a modulus, it cannot overflow."""
    return ufuncs.maximum(abs(array.real), abs(array.imag)) if array.dtype.kind == "c" else abs(array)


def is_safe(size: ClArray) -> ClArray:
    """As `is_safe` in `numbers.cl`."""
    return (size > 2.0**-SAFE_EXPONENT) & (size < 2.0**SAFE_EXPONENT)


def shifted(array: ClArray, shifts: ClArray) -> ClArray:
    """`ldexp`, for complex numbers too."""
    if array.dtype.kind != "c":
        return ufuncs.ldexp(array, shifts)
    result = empty(array.shape, array.dtype, array)
    result.real, result.imag = ufuncs.ldexp(array.real, shifts), ufuncs.ldexp(array.imag, shifts)
    return result


def exponents(array: ClArray) -> ClArray:
    return ufuncs.frexp(sizes(array))[1]


def balance(space: Workspace, work: ClArray, top: int) -> tuple[ClArray, ClArray]:
    """In the matrices that have an extreme row or column, take the largest entry of each to 2 ** `top`.

    Returns the shifts, of the shape (batch, 2, n) with those of the rows first, and each matrix's total.
    """
    largest = sizes(work[:, : space.n, : space.n]).max((1, 2))
    results = [layout.dense((space.batch, 2, space.n), INT32), layout.dense((space.batch,), INT32)]
    shifts, totals = change(panel_kernels.balance, (space, top), [work, largest, *results], 0)
    return shifts, totals


def centring_shifts(sides: ClArray, row_shifts: ClArray) -> ClArray:
    """What leaves each column of `sides`, after its `row_shifts`, as much room above as below."""
    found, exists = exponents(sides) + row_shifts, sides != 0
    highest = select(exists, found, -_NO_EXPONENT).max(1, keepdims=True)
    lowest = select(exists, found, _NO_EXPONENT).min(1, keepdims=True)
    return -ufuncs.maximum((highest + lowest) // 2, highest - _HIGHEST_SIDE)
