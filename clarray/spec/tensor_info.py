"""The public description of an array's place in its buffer."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import DTypeLike

from clarray.spec import dtypes, layout


@dataclass(frozen=True, init=False)
class TensorInfo:
    """Shape, stored dtype, strides and offset. The last two are in bytes; strides default to C order."""

    shape: layout.Shape
    dtype: dtypes.DType
    strides: layout.Strides
    offset: int

    def __init__(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike,
        strides: Sequence[int] | None = None,
        offset: int = 0,
    ) -> None:
        shape, stored, offset = layout.as_shape(shape), dtypes.canonical(dtype), operator.index(offset)
        layout.check_size(shape, stored)
        if strides is None:
            strides = layout.dense_strides(shape, stored.itemsize)
        strides = tuple(map(operator.index, strides))
        if len(strides) != len(shape):
            raise ValueError(f"strides {strides} do not fit shape {shape}")
        if offset < 0:
            raise ValueError(f"the offset must not be negative, not {offset}")
        vars(self).update(shape=shape, dtype=stored, strides=strides, offset=offset)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)
