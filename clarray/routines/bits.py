"""Between flags and the bits of bytes."""

import operator
from typing import Any

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array
from clarray.core.registry import routine
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.joining import with_dims
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.manipulation.slicing import with_axis_last
from clarray.routines.support.introspection import isfortran
from clarray.spec.dtypes import BOOL, UINT8, UINT64

# Eight flags are handled as the bytes of one word.
_LOW_BITS, _SEVENS = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
_ORDERS = {"big": range(7, -1, -1), "little": range(8)}


def _bits_of_flags(bitorder: str) -> range:
    """Which bit of a byte each of eight flags is."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    return _ORDERS[bitorder]


def _as_flags(words: ClArray) -> ClArray:
    """Each byte as 1 if it is not 0."""
    return ((words & _SEVENS) + _SEVENS | words) >> 7 & _LOW_BITS


def _fitted(rows: ClArray, length: int) -> ClArray:
    """The rows cut to `length`, or filled up to it with zeros."""
    if length <= rows.shape[-1]:
        return rows[..., :length]
    longer = zeros((*rows.shape[:-1], length), rows.dtype, device=rows.device)
    longer[..., : rows.shape[-1]] = rows
    return longer


def _in_order_of(a: ClArray, result: ClArray) -> ClArray:
    return views.owning(result.astype(UINT8, "F" if isfortran(a) else "C", copy=False))


@routine
def packbits(a: Any, /, axis: int | None = None, bitorder: str = "big") -> ClArray:
    """Bytes whose bits say which elements are not zero, eight at a time along an axis."""
    a = as_array(a)
    if a.dtype.kind not in "biu":
        raise TypeError(f"packbits takes integers or booleans, not {a.dtype}")
    bits = _bits_of_flags(bitorder)
    rows, axis = with_axis_last(with_dims(a if a.itemsize == 1 else a.astype(BOOL), 1), axis)
    count = -(-rows.shape[-1] // 8)
    words = views.packed(_fitted(rows, 8 * count)).reshape(-1).view(UINT64)
    # The product moves each flag to its bit of the highest byte.
    gathered = _as_flags(words) * sum(1 << 56 + bit - 8 * flag for flag, bit in enumerate(bits)) >> 56
    packed = gathered.astype(UINT8).reshape(*rows.shape[:-1], count)
    return _in_order_of(a, moveaxis(packed, -1, axis))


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
    own_bits = sum(1 << bit + 8 * flag for flag, bit in enumerate(_bits_of_flags(bitorder)))
    words = _as_flags(rows.astype(UINT64, "C") * _LOW_BITS & own_bits)
    flags = words.reshape(-1).view(UINT8).reshape(*rows.shape[:-1], total)
    return _in_order_of(a, moveaxis(_fitted(flags, count + total if count < 0 else count), -1, axis))
