"""Host scalars as kernel arguments."""

import functools
from collections.abc import Callable
from types import BuiltinFunctionType, MethodType
from typing import Any

import numpy as np

from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, DType

WEAK = (int, float, complex)
#: For each type of scalar: its dtype, or the type itself where it adapts to the other operand.
KINDS: dict[type, Any] = {
    **{kind: kind for kind in WEAK},
    bool: BOOL,
    **{np.dtype(code).type: dtypes.canonical(code) for code in "?bhilqBHILQefdFD"},
}


@functools.cache
def converter(kind: type, dtype: DType) -> Callable[[Any], Any]:
    """A function that checks a scalar of type `kind`, and gives the Python number to pass as `dtype`."""
    if dtype == BOOL:
        return lambda value: 1 if value else 0
    is_exact = kind in WEAK or np.can_cast(kind, dtype)
    if dtype in (FLOAT32, FLOAT64) and is_exact and kind is not complex:
        return float  # the launch rounds it
    if dtype.kind in "iu" and kind is int:
        return functools.partial(_in_range, dtypes.lowest(dtype), dtypes.highest(dtype), dtype)
    return lambda value: (
        np.asarray(value).astype(dtype).item() if kind not in WEAK else dtype.type(value).item()
    )


def _in_range(lowest: int, highest: int, dtype: DType, value: int) -> int:
    if not lowest <= value <= highest:
        raise OverflowError(f"Python integer {value} out of bounds for {dtype}")
    return value


def equals_no_number(value: Any) -> bool:
    """Whether NumPy takes it for one element, unequal to all of ours: None, a text, a mere object."""
    kind: Any = type(value)
    if isinstance(value, str | bytes | dict | set | frozenset | BuiltinFunctionType | MethodType):
        return True
    is_array_like = any(hasattr(kind, name) for name in ("__array__", "__array_ufunc__", "__getitem__"))
    return value is None or (kind.__eq__ is object.__eq__ and not is_array_like)
