"""Scalars that users pass to their own kernels."""

from typing import Any

import numpy as np

from clarray.core import scalars
from clarray.core.array import ClArray
from clarray.spec.dtypes import DType

_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def converted(value: Any, dtype: DType, name: str) -> Any:
    """`value` as the Python number to pass for a parameter of `dtype`. Nothing but rounding may be lost."""
    if isinstance(value, ClArray | np.ndarray) and value.ndim == 0:
        value = np.asarray(value)[()]
    if type(value) not in scalars.KINDS:
        raise TypeError(f"{name} is a scalar of type {dtype}, but got {type(value).__name__}")
    kind = np.dtype(type(value)).kind
    if _RANKS[kind] > _RANKS[dtype.kind]:
        raise TypeError(f"{name} has type {dtype}, which cannot hold {value!r}")
    value = int(value) if kind in "iu" else value
    given: type = type(value)
    return scalars.converter(given, dtype)(value)
