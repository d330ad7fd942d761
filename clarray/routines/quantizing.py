"""From real values to quantized ones and back."""

from typing import Any

import numpy as np

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives import sorting
from clarray.core.primitives.choosing import select
from clarray.core.quantization import decoration
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.operands import promoted
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT16, FLOAT32, INT8, UINT8
from clarray.spec.quantization import Quantization, checked_axis, scales_shape
from clarray.spec.stored_types import StoredType, stored_type
from clarray.spec.tensor_info import TensorInfo


def quantize(
    x: Any,
    dtype: Any,
    quantization: Quantization | None = None,
    *,
    axis: int | None = None,
    block_size: int | None = None,
) -> ClArray:
    """A new quantized array, stored as `dtype`. Ties round to even, values saturate, and NaN becomes 0.

    Without `quantization`, the device finds the parameters that cover the finite values and 0: for the whole
    tensor, for each index along `axis`, or for each run of `block_size` along it. Signed types are symmetric.
    """
    x, stored = conversion.as_array(x), stored_type(dtype)
    if x.dtype.kind == "c":
        raise TypeError("complex values cannot be quantized")
    if (quantization is not None or stored.limits is None) and (axis, block_size) != (None, None):
        owner = "the quantization" if stored.limits else stored.name
        raise ValueError(f"{owner} has its own axis and block_size")
    if stored.limits is not None and quantization is None:
        quantization = _covering(x, stored, *checked_axis(axis, block_size))
    info = TensorInfo(x.shape, stored.spelled, quantization=quantization)
    return decoration.encoded(x, info) if stored.limits else _in_blocks(x, stored).decorate(info)


def dequantize(q: Any) -> ClArray:
    """The real values of a quantized array, in a new, ordinary one."""
    return conversion.as_array(q).copy("K")


def _covering(x: ClArray, stored: StoredType, axis: int | None, block_size: int | None) -> Quantization:
    assert stored.limits is not None
    (lowest, highest), shape = stored.limits, scales_shape(x.shape, axis, block_size)
    real = promoted(x, x.dtype, FLOAT32)

    def extreme(reducer: Any) -> ClArray:
        def of(part: ClArray, axes: Any) -> ClArray:
            part = part.astype(real, copy=False)
            return reducer.reduce(select(ufuncs.isfinite(part), part, 0), axes, initial=0)

        own = None if axis is None else axis % x.ndim
        if own is None or block_size is None:
            return of(x, tuple(other for other in range(x.ndim) if other != own))
        count, before = x.shape[own] // block_size, (slice(None),) * own
        whole, rest = (
            x[(*before, slice(count * block_size))],
            x[(*before, None, slice(count * block_size, None))],
        )
        found = of(whole.reshape(*x.shape[:own], count, block_size, *x.shape[own + 1 :]), own + 1)
        return concatenate([found, of(rest, own + 1)], own) if count < shape[own] else found

    low, high = extreme(ufuncs.minimum), extreme(ufuncs.maximum)
    if lowest:
        scale = ufuncs.maximum(high, -low) / highest
    else:
        scale = select(ufuncs.isfinite(high - low), (high - low) / highest, high / highest - low / highest)
    scale = select(scale == 0, 1, ufuncs.maximum(scale, np.finfo(real).tiny))
    zero = 0 if lowest else ufuncs.minimum(ufuncs.rint(-low / scale), highest).astype(stored.code_dtype)
    # No code may stand for more than the largest float.
    reach = -lowest if isinstance(zero, int) else ufuncs.maximum(zero, highest - zero).astype(real)
    scale = ufuncs.minimum(scale, np.nextafter(np.finfo(real).max, 0) / reach)
    return Quantization._trusted(scale, zero, axis, block_size, stored)


def _in_blocks(x: ClArray, stored: StoredType) -> ClArray:
    """The bytes of a GGUF tensor, by GGUF's own rounding."""
    if stored.name not in ("q8_0", "q4_0"):
        raise ValueError(
            f"{stored.name} can be read but not made: quantize to q8_0, q4_0, or uint4 in blocks"
        )
    blocks = x.astype(FLOAT32, copy=False).reshape(x.size // stored.block, stored.block)
    blocks = select(blocks == blocks, blocks, 0)
    finite = select(ufuncs.isfinite(blocks), blocks, 0)
    if stored.name == "q8_0":
        scale = abs(finite).max(1, keepdims=True) / 127
    else:  # the value that is farthest from 0 gets the code -8
        farthest = abs(finite).argmax(1, keepdims=True)
        scale = sorting.take_along_rows(finite, farthest) / -8
    largest = float(np.finfo(FLOAT16).max)
    scale = scale.clip(-largest, largest)
    ratios = select(ufuncs.isfinite(1 / scale), blocks * (1 / scale), 0)
    raw = conversion.new(layout.dense((len(blocks), stored.block_bytes), UINT8), x._storage.tape)
    raw[:, :2].view(FLOAT16)[...] = scale
    if stored.name == "q8_0":
        sizes = abs(ratios).clip(0, 127)
        whole = ufuncs.floor(sizes)
        raw[:, 2:].view(INT8)[...] = ufuncs.copysign(whole + (sizes - whole >= 0.5), ratios)
    else:
        codes = (ratios + 8.5).clip(0, 15).astype(UINT8)
        raw[:, 2:] = codes[:, :16] | codes[:, 16:] << 4
    return raw
