"""NumPy's `order` argument."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from clarray.spec import layout
from clarray.spec.dtypes import DType
from clarray.spec.layout import Layout, Shape


def order_letter(order: Any, allowed: str = "CFAK", default: str = "C") -> str:
    if order is not None and not isinstance(order, str):
        raise TypeError(f"order must be a string, not {type(order).__name__}")
    letter = default if order is None else order.upper()
    if len(letter) != 1 or letter not in allowed:
        raise ValueError(f"order must be one of {', '.join(allowed)}, not {order!r}")
    return letter


def layout_like(source: Layout, dtype: DType, order: Any = "K", shape: Shape | None = None) -> Layout:
    """The dense layout of a copy in `order`."""
    return _layout_like(
        source, dtype, order_letter(order, default="K"), source.shape if shape is None else shape
    )


@functools.lru_cache(maxsize=layout.MOST_CACHED)
def _layout_like(source: Layout, dtype: DType, order: str, shape: Shape) -> Layout:
    axes: Sequence[int] = range(len(shape))
    is_free = order in "AK" and not source.c_contiguous and (order == "A" or len(shape) == len(source.shape))
    if order == "F" or (is_free and source.f_contiguous):
        axes = axes[::-1]
    elif is_free and order == "K":
        axes = sorted(axes, key=lambda axis: -abs(source.strides[axis]))
    return layout.dense(shape, dtype, tuple(axes))


def has_order(view: Layout, order: Any) -> bool:
    letter = order_letter(order, default="K")
    return letter == "K" or (letter in "CA" and view.c_contiguous) or (letter in "FA" and view.f_contiguous)
