"""Between flags and the bits of bytes."""

import operator
from typing import Any

from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.core.primitives import reducing
from clarray.core.registry import routine
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.joining import with_dims
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.manipulation.slicing import with_axis_last
from clarray.routines.support.introspection import isfortran
from clarray.spec.dtypes import BOOL, UINT8


def _shifts(bitorder: str, beside: ClArray) -> ClArray:
    """Which bit of a byte each of eight flags is."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    shifts = reducing.counter((8,), UINT8, beside._storage.tape)
    return 7 - shifts if bitorder == "big" else shifts


def _fitted(rows: ClArray, length: int) -> ClArray:
    """The rows cut to `length`, or filled up to it with zeros."""
    if length <= rows.shape[-1]:
        return rows[..., :length]
    longer = zeros((*rows.shape[:-1], length), rows.dtype, device=rows.device)
    longer[..., : rows.shape[-1]] = rows
    return longer


@routine
def packbits(a: Any, /, axis: int | None = None, bitorder: str = "big") -> ClArray:
    """Bytes whose bits say which elements are not zero, eight at a time along an axis."""
    a = as_array(a)
    if a.dtype.kind not in "biu":
        raise TypeError(f"packbits takes integers or booleans, not {a.dtype}")
    rows, axis = with_axis_last(with_dims(a.astype(BOOL, copy=False), 1), axis)
    count = -(-rows.shape[-1] // 8)
    octets = _fitted(rows, 8 * count).reshape(*rows.shape[:-1], count, 8)
    packed = (octets.astype(UINT8) << _shifts(bitorder, a)).sum(-1, UINT8)
    return moveaxis(packed, -1, axis).copy("F" if isfortran(a) else "C")


@routine
def unpackbits(
    a: Any, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> ClArray:
    """The bits of bytes along an axis: the first `count`, or all but the last `-count`."""
    a = as_array(a)
    if a.dtype != UINT8:
        raise TypeError(f"unpackbits takes uint8, not {a.dtype}")
    rows, axis = with_axis_last(with_dims(a, 1), axis)
    total = 8 * rows.shape[-1]
    count = total if count is None else operator.index(count)
    if count < -total:
        raise ValueError(f"cannot leave out {-count} of {total} bits")
    bits = ((rows[..., None] >> _shifts(bitorder, a)) & 1).reshape(*rows.shape[:-1], total)
    fitted = moveaxis(_fitted(bits, count + total if count < 0 else count), -1, axis)
    return fitted.astype(UINT8, "F" if isfortran(a) else "C", copy=False)
