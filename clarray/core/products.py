"""Matrix products, of real or of quantized operands."""

from __future__ import annotations

import functools

import numpy as np

from clarray.core import float_errors
from clarray.core.array import ClArray
from clarray.core.errstate import is_calm
from clarray.core.primitives import contraction
from clarray.core.quantization import quantized_products
from clarray.spec.dtypes import DType


def matmul(left: ClArray, right: ClArray, dtype: DType | None = None) -> ClArray:
    """`left @ right` by NumPy's rules for shapes, with both cast to `dtype` if that is given."""
    result = _product(left, right, dtype, False)
    if not is_calm() and float_errors.in_force():
        float_errors.check_sum(result, functools.partial(np.matmul, dtype=result.dtype), left, right)
    return result


def subtract_product(target: ClArray, left: ClArray, right: ClArray) -> None:
    """`target -= left @ right` for matrices of one dtype. All may share a storage, but not elements."""
    if abs(target.strides[-2]) < abs(target.strides[-1]):  # results are written row by row
        target, left, right = target.mT, right.mT, left.mT
    if left.shape[-1] == 1:
        target -= left * right
    else:
        target -= _product(left, right, None, True)


def _product(left: ClArray, right: ClArray, dtype: DType | None, avoids_update: bool) -> ClArray:
    operation, result = contraction.prepared(left, right, dtype, avoids_update)
    is_quantized = left._storage.is_quantized or right._storage.is_quantized
    if is_quantized and result.size and operation.shape[-1] > 1:
        special = quantized_products.matmul(left, right, result.dtype)
        if special is not None:
            return special
    return contraction.record(left, right, operation, result)
