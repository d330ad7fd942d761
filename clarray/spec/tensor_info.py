"""The public description of an array's place in its buffer."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.spec import dtypes, layout
from clarray.spec.quantization import Quantization
from clarray.spec.stored_types import PACKED_TYPES, StoredType, is_packed, stored_type


@dataclass(frozen=True, init=False)
class TensorInfo:
    """Shape, stored dtype, strides, offset and quantization.

    Strides and the offset are in bytes, and the offset counts from the start of the buffer. Strides default
    to C order. An element of a packed type takes a fraction of a byte: 0.5 for "int4", 18 / 32 for "q4_0".
    """

    shape: layout.Shape
    #: A NumPy dtype, or the name of a packed type.
    dtype: Any
    strides: tuple[Any, ...]
    offset: Any
    quantization: Quantization | None

    def __init__(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike,
        strides: Sequence[float] | None = None,
        offset: float = 0,
        quantization: Quantization | None = None,
    ) -> None:
        if quantization is not None and not isinstance(quantization, Quantization):
            raise TypeError(f"quantization must be a Quantization, not {type(quantization).__name__}")
        shape, packed = layout.as_shape(shape), stored_type(dtype) if is_packed(dtype) else None
        stored = packed.unit if packed else _plain(dtype)
        if not packed and not np.dtype(dtype).isnative:
            raise ValueError(f"a device cannot read the byte order of {np.dtype(dtype)}")
        layout.check_size(shape, stored)
        if strides is None:
            itemsize: Any = packed.itemsize if packed else stored.itemsize
            strides = [step * itemsize for step in layout.dense_strides(shape, 1)]
        in_bytes: Any = _fractional if packed else operator.index
        strides, offset = tuple(map(in_bytes, strides)), in_bytes(offset)
        if len(strides) != len(shape):
            raise ValueError(f"strides {strides} do not fit shape {shape}")
        if offset < 0:
            raise ValueError(f"the offset must not be negative, not {offset}")
        if packed and packed.limits is None and 0 not in shape:
            _check_blocks(shape, packed, strides, offset)
        if quantization is not None:
            quantization._check(shape, stored_type(dtype))
        vars(self).update(
            shape=shape,
            dtype=packed.name if packed else stored,
            strides=strides,
            offset=offset,
            quantization=quantization,
        )

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def _itemsize(self) -> Fraction:
        return stored_type(self.dtype).itemsize if is_packed(self.dtype) else Fraction(self.dtype.itemsize)

    def _byte_bounds(self) -> tuple[int, int]:
        """The first byte that it touches, and the one after its last."""
        if not self.size:
            return math.floor(self.offset), math.floor(self.offset)
        reaches = [(n - 1) * Fraction(stride) for n, stride in zip(self.shape, self.strides, strict=True)]
        low = Fraction(self.offset) + sum(reach for reach in reaches if reach < 0)
        high = Fraction(self.offset) + sum(reach for reach in reaches if reach > 0)
        return math.floor(low), math.ceil(high + self._itemsize)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorInfo, (self.shape, str(self.dtype), self.strides, self.offset, self.quantization)


TensorInfo.__module__ = "clarray"  # what pickles refer to


def _plain(dtype: DTypeLike) -> dtypes.DType:
    try:
        return dtypes.canonical(dtype)
    except TypeError as error:
        if not isinstance(dtype, str):
            raise
        raise TypeError(f"{error}; the packed types are {', '.join(PACKED_TYPES)}") from None


def _fractional(nbytes: Any) -> float:
    if not math.isfinite(nbytes):
        raise ValueError(f"strides and offsets must be finite, not {nbytes}")
    return int(nbytes) if nbytes == int(nbytes) else float(nbytes)


def _check_blocks(shape: layout.Shape, stored: StoredType, strides: Sequence[Any], offset: Any) -> None:
    along = [n for n, stride in zip(shape, strides, strict=True) if n > 1 and stride == stored.itemsize]
    across = [stride for n, stride in zip(shape, strides, strict=True) if n > 1 and stride != stored.itemsize]
    if len(along) != 1 or along[0] % stored.block or any(stride % stored.block_bytes for stride in across):
        raise ValueError(
            f"{stored.name} needs rows of whole blocks, each {stored.block} elements in {stored.block_bytes} "
            f"bytes: shape {shape} with strides {tuple(strides)} has none"
        )
    if offset % 2:
        raise ValueError(f"a block of {stored.name} must start at an even offset, not {offset}")
