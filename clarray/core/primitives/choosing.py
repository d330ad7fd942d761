"""Choosing between values, and writing only the elements that a mask picks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, views
from clarray.core.array import WRITABLE, ClArray
from clarray.core.primitives import indirect
from clarray.engine.storage import QuantizedStorage
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.type_rules import Loop
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, DType, is_half


def select(condition: Any, if_true: Any, if_false: Any) -> ClArray:
    result = elementwise.apply(_where, (condition, if_true, if_false))
    result._mode = WRITABLE
    return result


def write_where(out: ClArray, mask: ClArray, values: Any) -> ClArray:
    """`values` is an array or a scalar of `out`'s dtype. It and the mask broadcast to `out`."""
    if _can_be_written_back(out):
        return elementwise.apply_into(out, _where, [mask, values, out])
    dtype = indirect.index_dtype(out)
    indices = select(views.broadcast_to(mask, out.shape), dtype.type(0), dtype.type(indirect.nowhere(dtype)))
    indirect.scatter(out, indices, values)
    return out


def _can_be_written_back(array: ClArray) -> bool:
    """Whether storing each element as it was read changes nothing, and undoes no other write."""
    view, storage = array._layout, array._storage
    # A bool or a narrow float that goes through a kernel keeps its value, but not all bits of another dtype.
    is_reinterpreted = (
        view.dtype == BOOL or is_half(view.dtype)
    ) and view.dtype != storage.value.layout.dtype
    return not (is_reinterpreted or isinstance(storage, QuantizedStorage) or layout.may_overlap_itself(view))


def _where(operands: Sequence[Any], out: DType | None, options: None) -> Loop:
    dtype = dtypes.canonical(np.result_type(*(x() if isinstance(x, type) else x for x in operands[1:])))
    return Loop(OPS["where"], [BOOL, dtype, dtype], dtype)


def as_mask_over(where: Any, array: ClArray) -> ClArray:
    """A `where=` argument, with one value for each element of `array`."""
    return views.broadcast_to(conversion.as_mask(where, array), array.shape)
